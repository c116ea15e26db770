/* An example of the schema as arguments for tn_call, and ways to vary and compare its tensors.
 * Every tensor here belongs to the open scope. */
#ifndef TENON_TESTS_TABLE_SAMPLE_H
#define TENON_TESTS_TABLE_SAMPLE_H

#include <complex.h>
#include <jansson.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <tenon/tenon.h>

enum { MOST = 32 };

typedef struct tensors {
  tn_tensor *items[MOST];
  int32_t count;
} tensors;

typedef struct sample {
  const tn_op *op;
  const json_t *overload, *example;
  const char *keywords[MOST];
  tn_value args[MOST]; /* whose tensors and lists are put in by `call` */
  int32_t count;
  tensors inputs;
  int32_t owners[MOST]; /* the argument that each input belongs to */
  int64_t ints[MOST][MOST];
  double floats[MOST][MOST];
} sample;

void read_sample(sample *sample, const tn_op *op, const json_t *overload, const json_t *example);
tn_tensor *tensor_from_json(const json_t *values, tn_dtype dtype);

const char *text_of(const json_t *object, const char *key);
const json_t *param_of(const sample *sample, int32_t input);
bool lists(const json_t *array, const char *text);

/* Calls with `inputs` in place of the sample's, on copies of any that are written, and with the
 * same seed each time. A number comes back as a tensor, and any tensor strided. `failure` may be
 * NULL if none is allowed. */
tensors call(const sample *sample, const tensors *inputs, tn_status *failure);

/* The same, as a function that has the gradient which the entry gives: a matrix that must be
 * Hermitian is made so, and vectors whose phase is arbitrary come back as squared magnitudes. */
tensors call_well_posed(const sample *sample, const tensors *inputs, tn_status *failure);

/* The bare call, in which `out` may be NULL. */
void call_into(const sample *sample, const tn_op *op, const tensors *inputs, const tensors *out,
               tn_result *result);

/* Gives a tensor that the caller owns to the scope. */
tn_tensor *adopt(tn_tensor *tensor);

double complex element_of(const tn_tensor *tensor, int64_t position);
void set_element(tn_tensor *tensor, int64_t position, double complex value);

/* `tolerance` is relative, or absolute below 1; 0 asks for the same bits, NaNs aside. */
void assert_close(const sample *sample, const char *what, const tn_tensor *actual,
                  const tn_tensor *expected, double tolerance);
void assert_all_close(const sample *sample, const char *what, const tensors *actual,
                      const tensors *expected, double tolerance);

/* Compares the first and second derivatives with finite differences. */
void check_gradients(const sample *sample, tn_dtype dtype);

/* Runs a pointwise entry over many values, in every dtype, layout and instruction set. */
void check_loops(const sample *sample);

/* Varies dtypes, values, lengths and aliasing. `in_place` is that form of the operator, or NULL. */
void check_edges(const sample *sample, const tn_op *in_place, bool takes_out);

/* Gives a packed tensor for each input in turn, and for `out`. */
void check_layouts(const sample *sample, const tn_op *in_place);

bool is_view(const tensors *inputs, const tensors *outputs);
bool is_differentiable(const sample *sample, int32_t input);

/* The same elements with gaps between them and the axes in reverse order. */
tn_tensor *scattered(tn_tensor *tensor);

#endif
