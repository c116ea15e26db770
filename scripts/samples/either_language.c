/* A program that is both C and C++, to show that the headers link from each. */
#include <tenon/tenon.h>

int main(void) {
  const float values[] = {1, -2, 3};
  const int64_t size = 3;
  const tn_ints sizes = {&size, 1};
  tn_scope *scope = tn_scope_open();
  tn_tensor *x = tn_tensor_copy_of(values, TN_FLOAT32, sizes);
  bool correct = tn_item(tn_dot(x, tn_abs(x))) == 6 && !tn_scope_error(scope);
  tn_scope_close(scope);
  return correct ? 0 : 1;
}
