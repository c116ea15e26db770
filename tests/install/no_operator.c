/* Uses a tensor but no operator, so the linker should take little of the static library. */
#include <tenon/core.h>

int main(void) {
  const float values[] = {1, 2, 3};
  tn_tensor *tensor = tn_tensor_copy_of(values, TN_FLOAT32, TN_INTS(3));
  bool correct = tn_tensor_numel(tensor) == 3;
  tn_release(tensor);
  return correct ? 0 : 1;
}
