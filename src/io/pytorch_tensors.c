/* The calls by which a checkpoint's pickle would rebuild its tensors. */
#include <string.h>

#include "base/memory.h"
#include "io/pytorch.h"

typedef struct reading {
  const char *name;
  tni_pickled_tensor *tensor;
} reading;

/* The types of storage, by dtype. */
static const char *const storages[TNI_DTYPE_END] = {
    [TN_BOOL] = "BoolStorage",
    [TN_UINT8] = "ByteStorage",
    [TN_INT8] = "CharStorage",
    [TN_INT16] = "ShortStorage",
    [TN_INT32] = "IntStorage",
    [TN_INT64] = "LongStorage",
    [TN_FLOAT16] = "HalfStorage",
    [TN_BFLOAT16] = "BFloat16Storage",
    [TN_FLOAT32] = "FloatStorage",
    [TN_FLOAT64] = "DoubleStorage",
    [TN_COMPLEX64] = "ComplexFloatStorage",
    [TN_COMPLEX128] = "ComplexDoubleStorage",
};

tn_dtype tni_pickled_dtype(const tni_pickled *value) {
  for (tn_dtype dtype = TN_BOOL; dtype <= TN_COMPLEX128; dtype++)
    if (tni_pickled_names(value, "torch", tn_dtype_name(dtype))) return dtype;
  return TN_NO_DTYPE;
}

static tn_dtype dtype_of_storage(const tni_pickled *type) {
  for (tn_dtype dtype = TN_BOOL; dtype <= TN_COMPLEX128; dtype++)
    if (tni_pickled_names(type, "torch", storages[dtype])) return dtype;
  return tni_pickled_names(type, "torch.storage", "UntypedStorage") ? TN_UINT8 : TN_NO_DTYPE;
}

static tn_error *malformed(reading r, const char *problem) {
  return tni_fail(TN_ERROR_FILE, "is inconsistent: the tensor '%s' %s", r.name, problem);
}

static tn_error *refuse(reading r, const char *what, const char *advice) {
  r.tensor->refusal =
      tni_fail(TN_ERROR_FILE, "the tensor '%s' is %s, which Tenon cannot hold; in PyTorch, %s",
               r.name, what, advice);
  return NULL;
}

static tn_error *refuse_dtype(reading r, const tni_pickled *type) {
  if (type->kind != TNI_PICKLED_GLOBAL) return malformed(r, "has no dtype");
  return refuse(r, tni_pickled_name(type).text, "convert it with .to(dtype) and save again");
}

static bool is_count(const tni_pickled *value) {
  return value->kind == TNI_PICKLED_INT && value->integer >= 0;
}

/* Its identifier is ("storage", type, key, device, elements). The device does not matter. */
static tn_error *read_storage(reading r, const tni_pickled *storage) {
  const tni_pickled *id = storage->kind == TNI_PICKLED_PERSISTENT ? storage->items[0] : NULL;
  if (!id || id->kind != TNI_PICKLED_TUPLE || id->count != 5 ||
      !tni_pickled_says(id->items[0], "storage") || id->items[2]->kind != TNI_PICKLED_TEXT ||
      !is_count(id->items[4]))
    return malformed(r, "has no proper storage");
  tn_dtype dtype = dtype_of_storage(id->items[1]);
  if (!dtype) return refuse_dtype(r, id->items[1]);
  int64_t count = id->items[4]->integer;
  if (__builtin_mul_overflow(count, tni_element_bytes(dtype), &r.tensor->storage_bytes))
    return malformed(r, "has a storage whose size overflows");
  r.tensor->key = id->items[2];
  r.tensor->view = (tni_view){.spec = {dtype, .rank = 1, .sizes = {count}}, .strides = {1}};
  return NULL;
}

static bool are_counts(const tni_pickled *list) {
  if (list->kind != TNI_PICKLED_TUPLE && list->kind != TNI_PICKLED_SIZE) return false;
  for (uint32_t i = 0; i < list->count; i++)
    if (!is_count(list->items[i])) return false;
  return true;
}

static tn_error *read_axes(reading r, const tni_pickled *sizes, const tni_pickled *strides) {
  if (!are_counts(sizes) || !are_counts(strides) || sizes->count != strides->count)
    return malformed(r, "has no proper sizes and strides");
  if (sizes->count > TN_MAX_RANK)
    return refuse(r, "of more than 16 axes", "reshape it and save again");
  tni_view *view = &r.tensor->view;
  view->spec.rank = (int32_t)sizes->count;
  for (uint32_t axis = 0; axis < sizes->count; axis++) {
    view->spec.sizes[axis] = sizes->items[axis]->integer;
    view->strides[axis] = strides->items[axis]->integer;
  }
  return NULL;
}

static tn_error *read_dtype(reading r, const tni_pickled *dtype) {
  r.tensor->view.spec.dtype = tni_pickled_dtype(dtype);
  return r.tensor->view.spec.dtype ? NULL : refuse_dtype(r, dtype);
}

static tn_error *read_requires_grad(reading r, const tni_pickled *flag) {
  if (flag->kind != TNI_PICKLED_BOOL) return malformed(r, "has a requires_grad that is no bool");
  r.tensor->requires_grad = flag->integer;
  return NULL;
}

/* A bit that is not known might change the elements, as these two do. */
static tn_error *read_bits(reading r, const tni_pickled *bits) {
  if (bits->kind == TNI_PICKLED_NONE) return NULL;
  if (bits->kind != TNI_PICKLED_DICT) return malformed(r, "has metadata that is no dict");
  for (uint32_t i = 0; i < bits->count; i += 2) {
    bool conjugates = tni_pickled_says(bits->items[i], "conj");
    bool negates = tni_pickled_says(bits->items[i], "neg");
    if (!(conjugates || negates) || bits->items[i + 1]->kind != TNI_PICKLED_BOOL)
      return refuse(r, "marked for a special device", "move it to the CPU and save again");
    /* PyTorch looks only at whether the key is there. */
    r.tensor->conjugated |= conjugates;
    r.tensor->negated |= negates;
  }
  return NULL;
}

/* (storage, offset, sizes, strides) */
static tn_error *read_v1(reading r, const tni_pickled *arguments) {
  tni_pickled **given = arguments->items;
  TNI_TRY(read_storage(r, given[0]));
  if (r.tensor->refusal) return NULL;
  if (!is_count(given[1])) return malformed(r, "has no proper offset");
  r.tensor->view.offset = given[1]->integer;
  return read_axes(r, given[2], given[3]);
}

/* (..., requires_grad, hooks[, bits]) */
static tn_error *read_v2(reading r, const tni_pickled *arguments) {
  TNI_TRY(read_requires_grad(r, arguments->items[4]));
  if (arguments->count == 7) TNI_TRY(read_bits(r, arguments->items[6]));
  return r.tensor->refusal ? NULL : read_v1(r, arguments);
}

/* (..., requires_grad, hooks, dtype[, bits]) */
static tn_error *read_v3(reading r, const tni_pickled *arguments) {
  TNI_TRY(read_requires_grad(r, arguments->items[4]));
  TNI_TRY(read_v1(r, arguments));
  if (!r.tensor->refusal) TNI_TRY(read_dtype(r, arguments->items[6]));
  return r.tensor->refusal || arguments->count == 7 ? NULL : read_bits(r, arguments->items[7]);
}

/* (dtype, sizes, strides, requires_grad) */
static tn_error *read_meta(reading r, const tni_pickled *arguments) {
  TNI_TRY(read_requires_grad(r, arguments->items[3]));
  TNI_TRY(read_dtype(r, arguments->items[0]));
  return r.tensor->refusal ? NULL : read_axes(r, arguments->items[1], arguments->items[2]);
}

static tn_error *read_call(reading r, const tni_pickled *callee, const tni_pickled *arguments);

static tn_error *read_inner(reading r, const tni_pickled *data) {
  if (data->kind != TNI_PICKLED_OBJECT || !tni_is_pickled_tensor(data))
    return malformed(r, "wraps what is no tensor");
  if (data->state || data->items[TNI_APPENDED] || data->items[TNI_ENTRIES])
    return malformed(r, "is changed after it is rebuilt");
  return read_call(r, data->items[TNI_CALLEE], data->items[TNI_ARGUMENTS]);
}

/* (tensor, requires_grad, hooks[, attributes]) */
static tn_error *read_parameter(reading r, const tni_pickled *arguments) {
  TNI_TRY(read_inner(r, arguments->items[0]));
  r.tensor->is_parameter = true;
  return read_requires_grad(r, arguments->items[1]);
}

/* (tensor, dtype, device, requires_grad), from a device whose memory cannot be saved as it is. */
static tn_error *read_moved(reading r, const tni_pickled *arguments) {
  TNI_TRY(read_inner(r, arguments->items[0]));
  if (!r.tensor->refusal && tni_pickled_dtype(arguments->items[1]) != r.tensor->view.spec.dtype)
    return malformed(r, "has two dtypes");
  return read_requires_grad(r, arguments->items[3]);
}

/* (function, type, its arguments, attributes) */
static tn_error *read_typed(reading r, const tni_pickled *arguments) {
  tni_pickled **given = arguments->items;
  TNI_TRY(read_call(r, given[0], given[2]));
  if (tni_pickled_names(given[1], "torch", "Tensor")) return NULL;
  r.tensor->subclass = given[1];
  r.tensor->attributes = given[3];
  return NULL;
}

static const struct form {
  const char *name;
  uint32_t fewest, most; /* arguments */
  tn_error *(*read)(reading r, const tni_pickled *arguments);
  const char *what, *advice; /* instead, where Tenon has no such tensors */
} forms[] = {
    {"_rebuild_tensor_v2", 6, 7, .read = read_v2},
    {"_rebuild_tensor_v3", 7, 8, .read = read_v3},
    {"_rebuild_tensor", 4, 4, .read = read_v1},
    {"_rebuild_parameter", 3, 3, .read = read_parameter},
    {"_rebuild_parameter_with_state", 4, 4, .read = read_parameter},
    {"_rebuild_meta_tensor_no_storage", 4, 4, .read = read_meta},
    {"_rebuild_device_tensor_from_cpu_tensor", 4, 4, .read = read_moved},
    {"_rebuild_from_type", 4, 4, .read = read_typed},
    {"_rebuild_from_type_v2", 4, 4, .read = read_typed},
    {"_rebuild_sparse_tensor", .what = "sparse", .advice = "save its .to_dense()"},
    {"_rebuild_sparse_csr_tensor", .what = "sparse", .advice = "save its .to_dense()"},
    {"_rebuild_qtensor", .what = "quantized", .advice = "save its .dequantize()"},
    {"_rebuild_nested_tensor", .what = "nested", .advice = "save its .unbind()"},
    {"_rebuild_wrapper_subclass", .what = "a wrapper of other tensors, such as a DTensor",
     .advice = "save the plain tensor that it stands for"},
};

static bool is_rebuilder(const tni_pickled *callee) {
  static const char start[] = "_rebuild_";
  if (callee->kind != TNI_PICKLED_GLOBAL) return false;
  const tni_pickled *module = callee->items[0];
  const tni_pickled *name = callee->items[1];
  return (tni_pickled_says(module, "torch._utils") || tni_pickled_says(module, "torch._tensor") ||
          tni_pickled_says(module, "torch.tensor")) &&
         name->count >= strlen(start) && memcmp(name->bytes, start, strlen(start)) == 0;
}

static tn_error *read_call(reading r, const tni_pickled *callee, const tni_pickled *arguments) {
  for (size_t i = 0; is_rebuilder(callee) && i < TNI_COUNT_OF(forms); i++) {
    const struct form *form = &forms[i];
    if (!tni_pickled_says(callee->items[1], form->name)) continue;
    if (!form->read) return refuse(r, form->what, form->advice);
    if (arguments->kind != TNI_PICKLED_TUPLE || arguments->count < form->fewest ||
        arguments->count > form->most)
      return malformed(r, "is rebuilt from too few or too many arguments");
    return form->read(r, arguments);
  }
  tni_phrase what;
  tni_text text = tni_text_in(what.text, sizeof what.text);
  tni_text_add(&text, "of the kind that %.200s makes", tni_pickled_name(callee).text);
  return refuse(r, what.text, "save it as a plain tensor on the CPU");
}

bool tni_is_pickled_tensor(const tni_pickled *value) {
  return value->kind == TNI_PICKLED_PERSISTENT ||
         (value->kind == TNI_PICKLED_OBJECT && is_rebuilder(value->items[TNI_CALLEE]));
}

static tn_error *check_reach(reading r) {
  const tni_view *view = &r.tensor->view;
  bool empty = false;
  tni_size last = view->offset;
  for (int32_t axis = 0; axis < view->spec.rank; axis++) {
    int64_t size = view->spec.sizes[axis];
    empty |= size == 0;
    last = tni_size_add(last, tni_size_multiply(size ? size - 1 : 0, view->strides[axis]));
  }
  tni_size end = tni_size_multiply(tni_size_add(last, 1), tni_element_bytes(view->spec.dtype));
  if (!tni_is_number(end)) return malformed(r, "has strides that overflow");
  if (empty) r.tensor->view.offset = 0;
  if (empty || !r.tensor->key || end <= r.tensor->storage_bytes) return NULL;
  return malformed(r, "reaches past the end of its storage");
}

tn_error *tni_read_pickled_tensor(const tni_pickled *value, const char *name,
                                  tni_pickled_tensor *tensor) {
  *tensor = (tni_pickled_tensor){0};
  reading r = {name, tensor};
  tn_error *error =
      value->kind == TNI_PICKLED_PERSISTENT ? read_storage(r, value) : read_inner(r, value);
  if (error) tn_error_release(tensor->refusal);
  if (error || tensor->refusal) return error;
  if (tensor->requires_grad && !tni_is_inexact(tensor->view.spec.dtype))
    return malformed(r, "requires gradients, which its dtype cannot have");
  return check_reach(r);
}
