/* Facts about dtypes, which both the table language and tensors need. */
#ifndef TENON_BASE_DTYPE_H
#define TENON_BASE_DTYPE_H

#include <stdbool.h>
#include <stdint.h>
#include <tenon/dtype.h>

enum { TNI_DTYPE_END = TN_COMPLEX128 + 1 };

/* One bit for each dtype. */
typedef uint16_t tni_dtype_set;
#define TNI_DTYPE_BIT(dtype) (1u << (dtype))
#define TNI_DTYPES_FROM(first, last) (TNI_DTYPE_BIT((last) + 1) - TNI_DTYPE_BIT(first))
enum {
  TNI_INTEGER_DTYPES = TNI_DTYPES_FROM(TN_UINT8, TN_INT64),
  TNI_FLOATING_DTYPES = TNI_DTYPES_FROM(TN_FLOAT16, TN_FLOAT64),
  TNI_COMPLEX_DTYPES = TNI_DTYPES_FROM(TN_COMPLEX64, TN_COMPLEX128),
  TNI_ALL_DTYPES = TNI_DTYPES_FROM(TN_BOOL, TN_COMPLEX128),
};

/* In the order of promotion. */
typedef enum tni_category { TNI_BOOLEAN, TNI_INTEGER, TNI_FLOATING, TNI_COMPLEX } tni_category;

static inline bool tni_is_dtype(int64_t code) {
  return code > TN_NO_DTYPE && code < TNI_DTYPE_END;
}

static inline tni_category tni_category_of(tn_dtype dtype) {
  return dtype >= TN_COMPLEX64 ? TNI_COMPLEX
         : dtype >= TN_FLOAT16 ? TNI_FLOATING
         : dtype >= TN_UINT8   ? TNI_INTEGER
                               : TNI_BOOLEAN;
}

/* Floating or complex: the dtypes that have gradients. */
static inline bool tni_is_inexact(tn_dtype dtype) {
  return dtype >= TN_FLOAT16;
}

static inline int64_t tni_element_bytes(tn_dtype dtype) {
  static const uint8_t bytes[TNI_DTYPE_END] = {0, 1, 1, 1, 2, 4, 8, 2, 2, 4, 8, 8, 16};
  return bytes[dtype];
}

/* The dtype of a complex dtype's parts; any other dtype itself. */
static inline tn_dtype tni_real_dtype(tn_dtype dtype) {
  return dtype == TN_COMPLEX64 ? TN_FLOAT32 : dtype == TN_COMPLEX128 ? TN_FLOAT64 : dtype;
}

/* Whether a result may be stored in an output: it may lose precision, but not its category. */
static inline bool tni_can_store(tn_dtype result, tn_dtype output) {
  return tni_category_of(result) <= tni_category_of(output);
}

/* "f32", as messages write it. */
const char *tni_dtype_short_name(tn_dtype dtype);

/* TN_NO_DTYPE if `name` is not one's full name. */
tn_dtype tni_dtype_named(const char *name);

#endif
