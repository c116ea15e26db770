/* Calls the operators of my.ops, which the build has turned into C functions. */
#include <stdio.h>

#include "my_ops.h"

static void print(const char *label, tn_tensor *tensor) {
  char text[256];
  tn_tensor_format(tensor, text, sizeof text);
  printf("%s = %s\n", label, text);
}

int main(void) {
  tn_scope *scope = tn_scope_open();
  tn_tensor *x = tn_tensor_copy_of((float[]){3, -4}, TN_FLOAT32, TN_INTS(1, 2));
  print("swish", my_swish(x, .beta = 2));
  print("rms", my_rms(x, .dim = TN_INTS(1)));

  tn_requires_grad_(x, true);
  tn_backward(tn_sum(my_gated_norm(x, x)));
  const tn_error *error = tn_scope_error(scope);
  if (error)
    (void)fprintf(stderr, "%s\n", tn_error_message(error));
  else
    print("gradient", tn_tensor_grad(x));
  int status = error != NULL;
  tn_scope_close(scope);
  return status;
}
