/* The types of results, and of the operands that they are computed from. */
#include <ctype.h>
#include <string.h>

#include "python/stubs.h"

static const char unknown_axes[] = "*_Unknown";

static const char *dtype_class(tni_compiler *compiler, tn_dtype dtype) {
  if (dtype == TN_UINT8) return "_dtypes.UInt8";
  if (dtype == TN_BFLOAT16) return "_dtypes.BFloat16";
  const char *name = tn_dtype_name(dtype);
  return tni_make_text(compiler, "_dtypes.%c%s", toupper((unsigned char)*name), name + 1);
}

const char *tensor_type(tni_compiler *compiler, const char *dtype, const char *axes) {
  if (!axes && strcmp(dtype, "Any") == 0) return "Tensor";
  if (!axes) axes = unknown_axes;
  return tni_make_text(compiler, "Tensor[%s%s%s]", dtype, *axes ? ", " : "", axes);
}

static bool is_view(const tni_entry *entry);

static bool gives_view(const tni_expr *expr) {
  expr = tni_behind_lets(expr);
  if (expr->kind == TNI_SELECT) return gives_view(expr->items[1]) || gives_view(expr->items[2]);
  return expr->kind == TNI_CALL && is_view(expr->callee);
}

static bool is_view(const tni_entry *entry) {
  const tni_case *last = &entry->cases[entry->case_count - 1];
  return last->view.arguments || entry->returns_views ||
         (last->kind == TNI_COMPOSITE && last->forward && gives_view(last->forward));
}

bool changes_axes(const form *form) {
  if (!form->in_place || !is_view(&form->declaration->entry)) return false;
  return typings_of(form->compiler, form->declaration)->shape.rule != TNI_SHAPE_IDENTITY;
}

int32_t returned_param(const form *form) {
  const tni_entry *entry = &form->declaration->entry;
  if (form->in_place) return 0;
  bool is_tensor = entry->result_count == 1 && entry->results[0].types == TNI_TYPE_TENSOR;
  return is_tensor && slot_of(form, entry->results[0].written) ? entry->results[0].written
                                                               : TNI_NO_PARAM;
}

/* A fixed dtype comes through a protocol of the first tensor's, so that an untyped call stays so.
 */
static const char *fixed_protocol(const form *form, const variant *variant) {
  tni_dtype_typing dtype = typings_of(form->compiler, form->declaration)->dtype;
  bool has_tensor = form->slot_count && form->slots[0].param->types == TNI_TYPE_TENSOR;
  if (!has_tensor || variant->is_bare || variant->is_typed || dtype.override != TNI_NO_PARAM ||
      variant->types[form->slots[0].index])
    return NULL;
  return dtype.fixed == TN_BOOL ? "_ToBool[_R]" : dtype.fixed == TN_INT64 ? "_ToInt64[_R]" : NULL;
}

const char *operand_dtype(const form *form, const variant *variant, int32_t index) {
  const char *fixed = fixed_protocol(form, variant);
  if (fixed) return index == form->slots[0].index ? fixed : "Any";
  uint32_t operands = typings_of(form->compiler, form->declaration)->dtype.params;
  return variant->tie && operands & BIT(index) ? variant->tie : "Any";
}

static const char *result_dtype(const form *form, const variant *variant, int32_t result) {
  const tni_typing *typings = typings_of(form->compiler, form->declaration);
  tni_dtype_typing first = typings[0].dtype;
  tni_dtype_typing own = typings[result].dtype;
  if (variant->is_wrong) return "_Mismatch";
  if (variant->is_bare) return "Any";
  if (own.override != TNI_NO_PARAM && !variant->types[own.override])
    return own.override == first.override && slot_of(form, own.override) ? "_Given" : "Any";
  if (own.fixed && variant->is_typed) return dtype_class(form->compiler, own.fixed);
  if (own.fixed) return own.fixed == first.fixed && fixed_protocol(form, variant) ? "_R" : "Any";
  return variant->tie && own.params == first.params && own.rule == first.rule ? "_R" : "Any";
}

static bool is_record(const tni_entry *entry) {
  for (int32_t i = 0; i < entry->result_count; i++)
    if (entry->results[i].types != TNI_TYPE_TENSOR || !entry->results[i].name) return false;
  return entry->result_count > 1;
}

bool has_typed_result(const form *form) {
  const tni_entry *entry = &form->declaration->entry;
  if (entry->result_count > 1) return is_record(entry);
  return entry->results[0].types == TNI_TYPE_TENSOR;
}

/* "values" and "indices" give "values__indices". */
static const char *record_name(tni_compiler *compiler, const tni_entry *entry) {
  const char *name = "";
  for (int32_t i = 0; i < entry->result_count; i++)
    name = tni_make_text(compiler, "%s%s%s", name, i ? "__" : "", entry->results[i].name);
  return name;
}

static const char *record_type(const form *form, const variant *variant) {
  const tni_entry *entry = &form->declaration->entry;
  const tni_typing *typings = typings_of(form->compiler, form->declaration);
  const char *axes = variant->result_axes ? variant->result_axes : unknown_axes;
  const char *type = "";
  for (int32_t i = 0; i < entry->result_count; i++) {
    if (!is_same_shape(typings[i].shape, typings[0].shape)) axes = unknown_axes;
    type = tni_make_text(form->compiler, "%s%s%s", type, i ? ", " : "",
                         result_dtype(form, variant, i));
  }
  return tni_make_text(form->compiler, "_results.%s[%s%s%s]", record_name(form->compiler, entry),
                       type, *axes ? ", " : "", axes);
}

static const char *plain_type(tni_types types) {
  switch (types) {
  case TNI_TYPE_NONE: return "None";
  case TNI_TYPE_BOOL: return "bool";
  case TNI_TYPE_INT: return "int";
  case TNI_TYPE_FLOAT:
  case TNI_TYPE_INT | TNI_TYPE_FLOAT:
  case TNI_TYPE_BOOL | TNI_TYPE_INT | TNI_TYPE_FLOAT: return "float";
  case TNI_TYPE_INTS: return "_Size";
  case TNI_TYPE_FLOATS: return "tuple[float, ...]";
  case TNI_TYPE_TENSORS: return "tuple[Tensor, ...]";
  case TNI_TYPE_TENSOR | TNI_TYPE_TENSORS: return "_OneOrMore";
  default: return "Any";
  }
}

static int32_t sure_result_count(const tni_entry *entry) {
  int32_t count = 0;
  for (int32_t i = 0; i < entry->result_count; i++)
    count += !(entry->results[i].types & TNI_TYPE_NONE);
  return count;
}

const char *result_annotation(const form *form, const variant *variant) {
  const tni_entry *entry = &form->declaration->entry;
  if (form->is_constructor) return "None";
  if (changes_axes(form)) return "Tensor";
  int32_t returned = returned_param(form);
  if (returned != TNI_NO_PARAM) return returned == form->receiver ? "Self" : "_T";
  if (is_record(entry)) return record_type(form, variant);
  if (entry->result_count > 1)
    return sure_result_count(entry) > 1 ? "tuple[Tensor, ...]" : "_OneOrMore";
  if (entry->results[0].types != TNI_TYPE_TENSOR) return plain_type(entry->results[0].types);
  return tensor_type(form->compiler, result_dtype(form, variant, 0), variant->result_axes);
}

/* A call returns its `out`, which it may resize, so that must have the type of the result. */
const char *out_annotation(const form *form, const variant *variant) {
  const tni_entry *entry = &form->declaration->entry;
  const tni_result *first = &entry->results[0];
  if (!form->takes_out || form->in_place || first->written != TNI_NO_PARAM ||
      sure_result_count(entry) < entry->result_count ||
      !(first->types & (TNI_TYPE_TENSOR | TNI_TYPE_TENSORS)) ||
      tni_param_named(entry, "out") != TNI_NO_PARAM)
    return NULL;
  if (entry->result_count > 1 || first->types == TNI_TYPE_TENSORS) return "Sequence[Tensor]";
  if (first->types != TNI_TYPE_TENSOR) return "Tensor | Sequence[Tensor]";
  return result_annotation(form, variant);
}

void emit_result_classes(tni_text *out, tni_compiler *compiler) {
  for (int32_t i = 0; i < TNI_MAX_RESULTS; i++)
    OUT(out, "_D%d = TypeVar(\"_D%d\", bound=_dtypes.DType, covariant=True)\n", i, i);
  tni_list names = {0};
  for (int32_t i = 0; i < compiler->declarations.count; i++) {
    const tni_entry *entry = compiler->declarations.items[i];
    if (entry->is_private || !is_record(entry)) continue;
    const char *name = record_name(compiler, entry);
    if (has_text(names, name)) continue;
    tni_append(compiler, &names, name);
    OUT(out, "\nclass %s(NamedTuple, Generic[", name);
    for (int32_t at = 0; at < entry->result_count; at++)
      OUT(out, "_D%d, ", at);
    OUT(out, "*_S]):\n");
    for (int32_t at = 0; at < entry->result_count; at++)
      OUT(out, "    %s: Tensor[_D%d, *_S]\n", entry->results[at].name, at);
  }
}
