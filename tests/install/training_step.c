/* One step of gradient descent on a linear model, from zero weights. The loss is (1 + 4) / 2 and
 * its gradient -[7, 10], so the predictions become [0.27, 0.61] and the loss 1.2325. */
#include <math.h>
#include <stdio.h>
#include <tenon/tenon.h>

#if __has_include("base/text.h") || __has_include("generated/entries.h")
#error "The library's internal headers are on the path"
#endif

int main(void) {
  tn_scope *scope = tn_scope_open();
  tn_tensor *x = tn_tensor_copy_of((float[]){1, 2, 3, 4}, TN_FLOAT32, TN_INTS(2, 2));
  tn_tensor *y = tn_tensor_copy_of((float[]){1, 2}, TN_FLOAT32, TN_INTS(2, 1));
  tn_tensor *weight = tn_requires_grad_(tn_zeros(TN_INTS(2, 1)), true);

  tn_backward(tn_mse_loss(tn_matmul(x, weight), y));
  tn_set_grad_enabled(false);
  tn_sub_(weight, tn_tensor_grad(weight), .alpha = 0.01);
  double loss = tn_item(tn_mse_loss(tn_matmul(x, weight), y));
  printf("loss 2.5 -> %.4f\n", loss);

  /* Kernels that were compiled with fast math know no NaN. */
  bool sees_nan =
      tn_item(tn_sum(tn_isnan(tn_div(tn_zeros(TN_INTS(3), .dtype = TN_FLOAT64), 0)))) == 3;
  const tn_error *error = tn_scope_error(scope);
  if (error) puts(tn_error_message(error));
  bool correct = !error && sees_nan && fabs(loss - 1.2325) < 1e-5;
  tn_scope_close(scope);
  return correct ? 0 : 1;
}
