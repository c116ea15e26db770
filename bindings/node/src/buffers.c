/* Elements, to and from ArrayBuffers. */
#include <stdlib.h>
#include <string.h>

#include "handles.h"
#include "loans.h"
#include "values.h"

/* Takes a typed array, a dtype, and sizes in a BigInt64Array. */
static napi_value borrow(tnjs *js, const napi_value *args) {
  size_t rank;
  void *sizes;
  if (!tnjs_ok(js, napi_get_typedarray_info(js->env, args[2], NULL, &rank, &sizes, NULL, NULL)))
    return NULL;
  char *name = tnjs_read_text(js, "dtype", args[1]);
  if (!name) return NULL;
  tn_dtype dtype = tnjs_dtype_named(name);
  free(name);
  return tnjs_borrow(js, args[0], dtype, (tn_ints){sizes, (int32_t)rank});
}

static size_t bytes_of(const tn_tensor *tensor) {
  return (size_t)tn_tensor_numel(tensor) * tn_dtype_size(tn_tensor_dtype(tensor));
}

static bool open_dense(tnjs *js, napi_value object, tnjs_contents *contents) {
  if (!tnjs_open_tensor(js, "the tensor", object, contents)) return false;
  const tn_tensor *tensor = contents->tensor;
  if (!tnjs_is_strided(tensor))
    tnjs_throw(js, TN_ERROR_VALUE, "data: the tensor must be strided, but is %s",
               tn_tensor_layout(tensor));
  else if (strcmp(tn_tensor_device(tensor), "cpu") != 0)
    tnjs_throw(js, TN_ERROR_DEVICE, "data: the tensor is on %s; use to(\"cpu\")",
               tn_tensor_device(tensor));
  else if (!tn_tensor_is_contiguous(tensor))
    tnjs_throw(js, TN_ERROR_VALUE, "data: the tensor is not contiguous; use contiguous()");
  else
    return tnjs_check_elements(js, "data", tensor, contents->loan);
  return false;
}

static void release_tensor(napi_env env, void *data, void *tensor) {
  (void)env;
  (void)data;
  tn_release(tensor);
}

/* The buffer holds a view of its own, since `out` may point the tensor itself at other memory. */
static napi_value external_buffer(tnjs *js, tn_tensor *tensor) {
  tn_value argument = tn_value_tensor(tensor);
  tn_result view;
  tn_call(tn_op_find("detach"), &argument, NULL, 1, NULL, &view);
  if (!tnjs_succeeded(js, view.error)) return NULL;
  napi_value buffer;
  napi_status status =
      napi_create_external_arraybuffer(js->env, tn_tensor_data(tensor), bytes_of(tensor),
                                       release_tensor, view.value.tensor, &buffer);
  /* After its first checks, Node runs the finaliser even if it fails. */
  if (status == napi_pending_exception) tn_result_release(&view);
  return tnjs_ok(js, status) ? buffer : NULL;
}

static napi_value copied_buffer(tnjs *js, const tn_tensor *tensor) {
  napi_value buffer;
  void *data;
  if (!tnjs_ok(js, napi_create_arraybuffer(js->env, bytes_of(tensor), &data, &buffer))) return NULL;
  if (bytes_of(tensor)) memcpy(data, tn_tensor_data(tensor), bytes_of(tensor));
  return buffer;
}

static napi_value copy_elements(tnjs *js, const napi_value *args) {
  tnjs_contents contents;
  return open_dense(js, args[0], &contents) ? copied_buffer(js, contents.tensor) : NULL;
}

/* Gives a buffer that holds the elements, where they start in it, and their bytes. */
static napi_value share_elements(tnjs *js, const napi_value *args) {
  tnjs_contents contents;
  if (!open_dense(js, args[0], &contents)) return NULL;
  tn_tensor *tensor = contents.tensor;
  int64_t offset = 0;
  int64_t bytes = (int64_t)bytes_of(tensor);
  napi_value buffer = !bytes ? copied_buffer(js, tensor)
                      : tnjs_lies_in(tensor, contents.loan)
                          ? tnjs_loan_buffer(js, contents.loan, tensor, &offset)
                          : external_buffer(js, tensor);
  napi_value place = buffer ? tnjs_array(js, 3) : NULL;
  bool filled = place && tnjs_set_item(js, place, 0, buffer) &&
                tnjs_set_item(js, place, 1, tnjs_integer(js, offset)) &&
                tnjs_set_item(js, place, 2, tnjs_integer(js, bytes));
  return filled ? place : NULL;
}

const tnjs_function tnjs_buffer_functions[] = {
    {"borrow", borrow},
    {"copyElements", copy_elements},
    {"shareElements", share_elements},
    {0},
};
