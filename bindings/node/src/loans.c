#include "loans.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "handles.h"

struct tnjs_loan {
  tnjs_loan *next;
  napi_ref buffer;
  uintptr_t start;
  size_t offset, bytes; /* of `start` within the buffer, and from there on */
  int32_t members;
  bool retained;
  /* The library, and the list of loans. The library may let go on any thread, even once the thread
   * that lent has gone. */
  atomic_int owners;
};

static void disown(void *context) {
  tnjs_loan *loan = context;
  if (atomic_fetch_sub(&loan->owners, 1) == 1) free(loan);
}

static size_t element_size(napi_typedarray_type type) {
  switch (type) {
  case napi_int8_array:
  case napi_uint8_array:
  case napi_uint8_clamped_array: return 1;
  case napi_int32_array:
  case napi_uint32_array:
  case napi_float32_array: return 4;
  case napi_float64_array:
  case napi_bigint64_array:
  case napi_biguint64_array: return 8;
  default: return 2;
  }
}

static bool fills(size_t bytes, tn_dtype dtype, tn_ints sizes) {
  size_t needed = tn_dtype_size(dtype);
  bool overflows = false;
  for (int32_t i = 0; i < sizes.count; i++) {
    if (sizes.data[i] == 0) return bytes == 0;
    overflows |= __builtin_mul_overflow(needed, sizes.data[i], &needed);
  }
  return !overflows && needed == bytes;
}

napi_value tnjs_borrow(tnjs *js, napi_value array, tn_dtype dtype, tn_ints sizes) {
  napi_typedarray_type type;
  size_t length;
  size_t offset;
  void *data;
  napi_value buffer;
  if (!tnjs_ok(js,
               napi_get_typedarray_info(js->env, array, &type, &length, &data, &buffer, &offset)))
    return NULL;
  size_t bytes = length * element_size(type);
  if (!fills(bytes, dtype, sizes))
    return tnjs_throw(js, TN_ERROR_SHAPE, "an array of %zu items does not have that shape", length);
  if (!bytes) return tnjs_wrap(js, tn_tensor_copy_of("", dtype, sizes), NULL);
  tnjs_loan *loan = malloc(sizeof *loan);
  if (!loan) return tnjs_out_of_memory(js);
  *loan = (tnjs_loan){js->loans, NULL, (uintptr_t)data, offset, bytes, .owners = 2};
  if (!tnjs_ok(js, napi_create_reference(js->env, buffer, 1, &loan->buffer))) {
    free(loan);
    return NULL;
  }
  js->loans = loan;
  js->lent_bytes += (int64_t)bytes;
  return tnjs_wrap(js, tn_tensor_borrow(data, dtype, sizes, NULL, disown, loan), loan);
}

tnjs_loan *tnjs_join_loan(tnjs_loan *loan) {
  if (loan) loan->members++;
  return loan;
}

void tnjs_leave_loan(tnjs_loan *loan) {
  if (loan) loan->members--;
}

static bool is_lent(const tnjs_loan *loan) {
  return atomic_load(&loan->owners) > 1;
}

static void unlist(tnjs *js, tnjs_loan **link) {
  tnjs_loan *loan = *link;
  *link = loan->next;
  js->lent_bytes -= (int64_t)loan->bytes;
  js->retained_loans -= loan->retained;
  napi_delete_reference(js->env, loan->buffer);
  disown(loan);
}

void tnjs_return_loans(tnjs *js) {
  for (tnjs_loan **link = &js->loans; *link;) {
    if ((*link)->members || is_lent(*link))
      link = &(*link)->next;
    else
      unlist(js, link);
  }
}

void tnjs_abandon_loans(tnjs *js) {
  while (js->loans)
    unlist(js, &js->loans);
}

static bool check_attached(tnjs *js, const char *name, const tnjs_loan *loan) {
  napi_value buffer;
  bool detached;
  if (!tnjs_ok(js, napi_get_reference_value(js->env, loan->buffer, &buffer)) ||
      !tnjs_ok(js, napi_is_detached_arraybuffer(js->env, buffer, &detached)))
    return false;
  if (detached)
    tnjs_throw(js, TNJS_ERROR_DISPOSED,
               "%s: the ArrayBuffer under a tensor has been detached; dispose of that tensor and "
               "of all that was recorded from it",
               name);
  return !detached;
}

bool tnjs_check_retained_loans(tnjs *js, const char *name) {
  for (const tnjs_loan *loan = js->loans; loan && js->retained_loans; loan = loan->next)
    if (loan->retained && is_lent(loan) && !check_attached(js, name, loan)) return false;
  return true;
}

bool tnjs_is_strided(const tn_tensor *tensor) {
  return tn_tensor_data(tensor) || strcmp(tn_tensor_layout(tensor), "strided") == 0;
}

bool tnjs_check_elements(tnjs *js, const char *name, const tn_tensor *tensor, tnjs_loan *loan) {
  if (loan) return check_attached(js, name, loan);
  return !js->retained_loans || tnjs_is_strided(tensor) || tnjs_check_retained_loans(js, name);
}

void tnjs_retain_loan(tnjs *js, tnjs_loan *loan) {
  if (!loan || loan->retained) return;
  loan->retained = true;
  js->retained_loans++;
}

/* An empty view may point past the end, and still be widened again by `as_strided`. */
bool tnjs_lies_in(const tn_tensor *tensor, const tnjs_loan *loan) {
  if (!loan) return false;
  uintptr_t size = tn_dtype_size(tn_tensor_dtype(tensor));
  uintptr_t offset = size * (uintptr_t)tn_tensor_storage_offset(tensor);
  return (uintptr_t)tn_tensor_data(tensor) - offset == loan->start;
}

tnjs_loan *tnjs_retained_loan_of(tnjs *js, const tn_tensor *tensor) {
  for (tnjs_loan *loan = js->loans; loan && js->retained_loans; loan = loan->next)
    if (loan->retained && is_lent(loan) && tnjs_lies_in(tensor, loan)) return loan;
  return NULL;
}

napi_value tnjs_loan_buffer(tnjs *js, const tnjs_loan *loan, const tn_tensor *tensor,
                            int64_t *offset) {
  napi_value buffer;
  *offset = (int64_t)(loan->offset + ((uintptr_t)tn_tensor_data(tensor) - loan->start));
  return tnjs_ok(js, napi_get_reference_value(js->env, loan->buffer, &buffer)) ? buffer : NULL;
}
