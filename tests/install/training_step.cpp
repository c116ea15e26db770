// The step of training_step.c, in C++.
#include <cmath>
#include <iostream>
#include <tenon/tenon.h>
#include <vector>

static tn_tensor *two_rows(const std::vector<float> &values) {
  const int64_t sizes[] = {2, static_cast<int64_t>(values.size() / 2)};
  return tn_tensor_copy_of(values.data(), TN_FLOAT32, tn_ints{sizes, 2});
}

int main() {
  tn_scope *scope = tn_scope_open();
  tn_tensor *x = two_rows({1, 2, 3, 4});
  tn_tensor *y = two_rows({1, 2});
  tn_tensor *weight = tn_requires_grad_(two_rows({0, 0}), true);

  tn_backward(tn_mse_loss(tn_matmul(x, weight), y));
  tn_set_grad_enabled(false);
  tn_sub_(weight, tn_mul(tn_tensor_grad(weight), 0.01));
  const double loss = tn_item(tn_mse_loss(tn_matmul(x, weight), y));
  std::cout << "loss 2.5 -> " << loss << '\n';

  const tn_error *error = tn_scope_error(scope);
  if (error) std::cout << tn_error_message(error) << '\n';
  const bool correct = !error && std::fabs(loss - 1.2325) < 1e-5;
  tn_scope_close(scope);
  return correct ? 0 : 1;
}
