/* Inference without data, and the symbolic sizes that it works with. docs/shapes-and-names.md has
 * the text of specs and sizes, and says what is assumed of a symbol.
 *
 * A size is an int64_t. The 65,536 most negative values are not numbers: they stand for an
 * expression in symbols, for a size that is unknown, or for an overflow. They are valid throughout
 * the process, and need no freeing. Only a tensor on the meta device has such sizes, strides,
 * offset or number of elements. Compute with them through the functions below, never with C's
 * operators. Any parameter of type Size takes them, such as the shape of `reshape`. */
#ifndef TENON_INFER_H
#define TENON_INFER_H

#include <tenon/call.h>

/* As tn_call, but with every tensor on the meta device: the results have the dtypes, sizes and axis
 * names that the call would give, and the call's errors are the same, except those that only data
 * could show. An argument's elements are neither read nor written, no gradient is recorded, and no
 * random number is drawn. An int result may be symbolic or unknown; any other number that depends
 * on data or on a symbol comes back as none. */
TN_API tn_status tn_infer(const tn_op *op, const tn_value *args, const char *const *keywords,
                          int32_t count, const tn_context *context, tn_result *result);

/* A contiguous tensor on the meta device, from text such as "f32[batch,seq=128,64,?]". */
TN_API tn_tensor *tn_tensor_of_spec(const char *text);

/* The same from parts. `names` is NULL, or has for each axis its name or NULL. */
TN_API tn_tensor *tn_tensor_without_data(tn_dtype dtype, tn_ints sizes, const char *const *names);

/* Writes the dtype, sizes and axis names of `tensor` as tn_tensor_of_spec reads them. As with
 * snprintf, the text is cut to fit `capacity`, and the result is its full length. */
TN_API size_t tn_tensor_format_spec(const tn_tensor *tensor, char *buffer, size_t capacity);

#define TN_UNKNOWN_SIZE (INT64_MIN + 1)

typedef enum tn_size_kind {
  TN_SIZE_NUMBER = 0,
  TN_SIZE_SYMBOLIC = 1,
  TN_SIZE_UNKNOWN = 2, /* it depends on data, or is too complex to follow */
  TN_SIZE_INVALID = 3  /* it overflowed or was divided by zero; no tensor has such a size */
} tn_size_kind;

TN_API tn_size_kind tn_size_kind_of(int64_t size);

/* Reads "batch", "2*n+1", "12" or "?". On failure, stores an error that the caller owns in
 * `*error`; if `error` is NULL, records it on the scope. */
TN_API tn_status tn_size_parse(const char *text, int64_t *size, tn_error **error);

/* Writes `size` as tn_size_parse reads it, in the manner of snprintf. */
TN_API size_t tn_size_format(int64_t size, char *buffer, size_t capacity);

/* An operand that is unknown or invalid makes the result so, unless it is multiplied by 0. Division
 * rounds down. */
TN_API int64_t tn_size_add(int64_t a, int64_t b);
TN_API int64_t tn_size_subtract(int64_t a, int64_t b);
TN_API int64_t tn_size_multiply(int64_t a, int64_t b);
TN_API int64_t tn_size_divide(int64_t a, int64_t b);
TN_API int64_t tn_size_min(int64_t a, int64_t b);
TN_API int64_t tn_size_max(int64_t a, int64_t b);

/* `size` with `value` in place of the symbol called `symbol`. */
TN_API int64_t tn_size_substitute(int64_t size, const char *symbol, int64_t value);

enum { TN_MAY_BE_LESS = 1, TN_MAY_BE_EQUAL = 2, TN_MAY_BE_GREATER = 4 };

/* How `a` may compare with `b`, where a symbol is any size from 1 up. A bit that is missing is
 * ruled out; two numbers give just one bit. */
TN_API uint32_t tn_size_compare(int64_t a, int64_t b);

/* A size as the argument of a Scalar parameter, which would take a plain int for a number. */
static inline tn_value tn_value_size(int64_t size) {
  tn_value value = tn_value_int(size);
  value.count = tn_size_kind_of(size) != TN_SIZE_NUMBER;
  return value;
}

#endif
