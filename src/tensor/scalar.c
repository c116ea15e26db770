#include "tensor/scalar.h"

#include <float.h>

#include "tensor/half.h"
#include "tensor/layout.h"

tn_value tni_load_scalar(const void *element, tn_dtype dtype) {
  const float *floats = element;
  const double *doubles = element;
  switch (dtype) {
  case TN_BOOL: return tn_value_bool(*(const uint8_t *)element != 0);
  case TN_UINT8: return tn_value_int(*(const uint8_t *)element);
  case TN_INT8: return tn_value_int(*(const int8_t *)element);
  case TN_INT16: return tn_value_int(*(const int16_t *)element);
  case TN_INT32: return tn_value_int(*(const int32_t *)element);
  case TN_INT64: return tn_value_int(*(const int64_t *)element);
  case TN_FLOAT16: return tn_value_float(tni_float16_widen(*(const uint16_t *)element));
  case TN_BFLOAT16: return tn_value_float(tni_bfloat16_widen(*(const uint16_t *)element));
  case TN_FLOAT32: return tn_value_float(floats[0]);
  case TN_FLOAT64: return tn_value_float(doubles[0]);
  case TN_COMPLEX64: return tn_value_complex(floats[0], floats[1]);
  default: return tn_value_complex(doubles[0], doubles[1]);
  }
}

static bool fits_int64(double real) {
  return real >= -0x1p63 && real < 0x1p63;
}

static int64_t integer_part(tn_value scalar) {
  if (scalar.tag <= TN_TAG_INT) return scalar.integer;
  return fits_int64(scalar.real) ? (int64_t)scalar.real : INT64_MIN;
}

void tni_store_scalar(void *element, tn_dtype dtype, tn_value scalar) {
  double real = tni_real_part(scalar);
  double imaginary = tni_imaginary_part(scalar);
  float single = scalar.tag == TN_TAG_INT ? (float)scalar.integer : (float)real;
  switch (dtype) {
  case TN_BOOL: *(uint8_t *)element = real != 0 || imaginary != 0; break;
  case TN_UINT8:
  case TN_INT8: *(uint8_t *)element = (uint8_t)integer_part(scalar); break;
  case TN_INT16: *(uint16_t *)element = (uint16_t)integer_part(scalar); break;
  case TN_INT32: *(uint32_t *)element = (uint32_t)integer_part(scalar); break;
  case TN_INT64: *(int64_t *)element = integer_part(scalar); break;
  case TN_FLOAT16: *(uint16_t *)element = tni_float16_narrow(single); break;
  case TN_BFLOAT16: *(uint16_t *)element = tni_bfloat16_narrow(single); break;
  case TN_FLOAT32: *(float *)element = single; break;
  case TN_FLOAT64: *(double *)element = real; break;
  case TN_COMPLEX64:
    ((float *)element)[0] = single;
    ((float *)element)[1] = (float)imaginary;
    break;
  default: ((double *)element)[0] = real; ((double *)element)[1] = imaginary;
  }
}

static bool within(double real, double largest) {
  return !isfinite(real) || fabs(real) <= largest;
}

bool tni_scalar_fits(tn_value scalar, tn_dtype dtype) {
  double real = tni_real_part(scalar);
  double imaginary = tni_imaginary_part(scalar);
  if (dtype == TN_BOOL) return true;
  if (imaginary != 0 && tni_category_of(dtype) != TNI_COMPLEX) return false;
  switch (tni_real_dtype(dtype)) {
  case TN_UINT8: return real >= (scalar.tag == TN_TAG_INT ? -UINT8_MAX : 0) && real <= UINT8_MAX;
  case TN_INT8: return real >= INT8_MIN && real <= INT8_MAX;
  case TN_INT16: return real >= INT16_MIN && real <= INT16_MAX;
  case TN_INT32: return real >= INT32_MIN && real <= INT32_MAX;
  case TN_INT64: return scalar.tag <= TN_TAG_INT || fits_int64(real);
  case TN_FLOAT16: return within(real, 65504);
  case TN_BFLOAT16: return within(real, 0x1.fep127);
  case TN_FLOAT32: return within(real, FLT_MAX) && within(imaginary, FLT_MAX);
  default: return true;
  }
}

tn_error *tni_read_item(const tn_tensor *tensor, tn_value *item) {
  TNI_TRY(tni_check_strided(tensor, "the tensor"));
  if (tensor->numel != 1)
    return tni_fail(TN_ERROR_VALUE, "expected a tensor of one element, got %s",
                    tni_describe(tensor).text);
  size_t bytes = (size_t)tni_element_bytes(tensor->spec.dtype);
  tni_element element;
  TNI_TRY(tni_device_of(tensor)->read(tni_device_of(tensor), tensor->storage->memory,
                                      (size_t)tensor->offset * bytes, element.bytes, bytes));
  *item = tni_load_scalar(element.bytes, tensor->spec.dtype);
  return NULL;
}

tn_error *tni_scalar_tensor(const tni_device *device, tn_value scalar, tn_dtype dtype,
                            tn_tensor **tensor) {
  tn_tensor *made;
  TNI_TRY(tni_tensor_new(device, &(tni_spec){.dtype = dtype}, NULL, &made));
  tni_element element;
  tni_store_scalar(element.bytes, dtype, scalar);
  tn_error *error = device->write(device, made->storage->memory, 0, element.bytes,
                                  (size_t)tni_element_bytes(dtype));
  if (error)
    tn_release(made);
  else
    *tensor = made;
  return error;
}
