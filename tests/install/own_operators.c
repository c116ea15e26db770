/* The operators of own.ops must run on their compiled loops. */
#include "own.h"

int main(void) {
  tn_scope *scope = tn_scope_open();
  tn_tensor *x = tn_tensor_copy_of((float[]){1, 2, 3}, TN_FLOAT32, TN_INTS(3));
  /* [2, 5, 10], then [2, 7, 17], then 4 + 49 + 289. */
  double result = tn_item(own_squares(own_running(own_raised(x), 0)));
  bool correct = result == 342 && !tn_scope_error(scope) && own_interpreted() == 0;
  tn_scope_close(scope);
  return correct ? 0 : 1;
}
