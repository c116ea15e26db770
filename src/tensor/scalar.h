/* Single numbers: tn_values tagged bool, int, float or complex, and the elements they become. */
#ifndef TENON_TENSOR_SCALAR_H
#define TENON_TENSOR_SCALAR_H

#include "tensor/tensor.h"

/* Room for one element of any dtype. */
typedef struct tni_element {
  _Alignas(16) char bytes[16];
} tni_element;

static inline bool tni_is_scalar(tn_value value) {
  return value.tag >= TN_TAG_BOOL && value.tag <= TN_TAG_COMPLEX;
}

/* The dtype that holds `scalar` exactly. */
static inline tn_dtype tni_exact_dtype(tn_value scalar) {
  return scalar.tag == TN_TAG_BOOL    ? TN_BOOL
         : scalar.tag == TN_TAG_INT   ? TN_INT64
         : scalar.tag == TN_TAG_FLOAT ? TN_FLOAT64
                                      : TN_COMPLEX128;
}

static inline double tni_real_part(tn_value scalar) {
  return scalar.tag <= TN_TAG_INT ? (double)scalar.integer : scalar.real;
}

static inline double tni_imaginary_part(tn_value scalar) {
  return scalar.tag == TN_TAG_COMPLEX ? scalar.parts[1] : 0;
}

tn_value tni_load_scalar(const void *element, tn_dtype dtype);

/* Rounds or wraps, as a cast between tensors does. */
void tni_store_scalar(void *element, tn_dtype dtype, tn_value scalar);

static inline tn_value tni_cast_scalar(tn_value scalar, tn_dtype dtype) {
  tni_element element;
  tni_store_scalar(&element, dtype, scalar);
  return tni_load_scalar(&element, dtype);
}

/* Whether storing `scalar` only rounds it. As in PyTorch, uint8 takes -255 to 255. */
bool tni_scalar_fits(tn_value scalar, tn_dtype dtype);

/* The element of a one-element tensor on any device. */
tn_error *tni_read_item(const tn_tensor *tensor, tn_value *item);

/* A tensor without axes. */
tn_error *tni_scalar_tensor(const tni_device *device, tn_value scalar, tn_dtype dtype,
                            tn_tensor **tensor);

#endif
