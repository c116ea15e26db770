/* An operator at given arguments, as a function from real numbers to real numbers. A complex number
 * is two of them, which also makes its gradient the one that backward passes give.
 *
 * At the second order, the function is the operator's backward pass: it takes the arguments and the
 * gradients of the results to the gradients of the arguments. */
#ifndef TENON_CLI_CHECK_FUNCTION_H
#define TENON_CLI_CHECK_FUNCTION_H

#include "arguments.h"
#include "check/report.h"

/* Further tensors of a list are held constant, and further results are ignored. */
enum { MOST_TENSORS = 64, MOST_VARIABLES = 2 * MOST_TENSORS };

/* A contiguous leaf of float64 or complex128, whose elements may be changed between evaluations. */
typedef struct variable {
  tn_tensor *tensor;
  int32_t param; /* its position in the signature */
  int32_t item;  /* in a list, or -1 */
  bool is_grad;  /* the gradient of result `item`, which counts towards `param` */
} variable;

typedef struct function {
  const subject *subject;
  arguments arguments;
  variable variables[MOST_VARIABLES];
  int32_t count;
  int32_t argument_count; /* of the variables that are arguments */
  int order;
} function;

/* The results of float64 or complex128, which the holder owns, and all their numbers. */
typedef struct image {
  tn_tensor *tensors[MOST_VARIABLES];
  bool is_unreached[MOST_VARIABLES]; /* a gradient that is zero because there is none */
  int32_t count;
  double *numbers;
  int64_t length;
  bool has_narrow; /* there is also a floating result of less precision */
  tn_error *error;
} image;

/* Of the first order. Every floating tensor of `by_name` is a variable, and belongs to the scope.
 */
void make_function(function *function, const subject *subject, json_t *by_name);

/* `first` is the image of the function of the first order. */
void raise_order(function *function, const image *first);

void remove_variable(function *function, int32_t index);

/* Only a `recorded` image can be pulled back. */
image evaluate(const function *function, bool recorded);
void free_image(image *image);

/* The gradient, with respect to `count` variables, of the sum of the numbers of `image` times
 * `weights`. */
image pull_back(const image *image, const double *weights, const variable *variables, int32_t count,
                bool create_graph);

/* Arbitrary numbers, of either sign and far from zero. */
double mixed_weight(int64_t position);

int64_t real_count(const tn_tensor *tensor);

#endif
