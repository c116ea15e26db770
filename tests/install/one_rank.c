/* Without mpirun, a program is a group of one. */
#include <tenon/distributed.h>
#include <tenon/tenon.h>

int main(void) {
  tn_scope *scope = tn_scope_open();
  tn_group *group = tn_group_join(NULL);
  double sum = tn_item(tn_all_reduce(group, tn_sum(tn_ones(TN_INTS(3))), "sum"));
  bool correct = sum == 3 && tn_group_size(group) == 1;
  tn_group_leave(group, NULL);
  correct &= !tn_scope_error(scope);
  tn_scope_close(scope);
  return correct ? 0 : 1;
}
