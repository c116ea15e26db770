/* Times an 8-element add through the C interface, with the allocation and release of its result.
 * Prints the seconds a call took in each batch, one batch a line. */
#include <stdio.h>
#include <stdlib.h>
#include <tenon/tenon.h>
#include <time.h>

enum { SIZE = 8, BATCHES = 100, CALLS = 20000 };

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static bool adds_correctly(tn_tensor *a, tn_tensor *b) {
  tn_tensor *sum = tn_add(a, b);
  const float *x = tn_tensor_data(a);
  const float *y = tn_tensor_data(b);
  const float *z = tn_tensor_data(sum);
  bool correct = tn_tensor_numel(sum) == SIZE;
  for (int i = 0; correct && i < SIZE; i++) {
    correct = z[i] == x[i] + y[i];
  }
  if (!correct) fprintf(stderr, "add is wrong. %s\n", tn_error_message(tn_tensor_error(sum)));
  tn_release(sum);
  return correct;
}

int main(void) {
  tn_tensor *a = tn_randn(TN_INTS(SIZE));
  tn_tensor *b = tn_randn(TN_INTS(SIZE));
  bool correct = adds_correctly(a, b);
  for (int batch = 0; correct && batch < BATCHES; batch++) {
    double start = now();
    for (int call = 0; call < CALLS; call++) {
      tn_release(tn_add(a, b));
    }
    printf("%.4g\n", (now() - start) / CALLS);
  }
  tn_release(a);
  tn_release(b);
  return correct ? EXIT_SUCCESS : EXIT_FAILURE;
}
