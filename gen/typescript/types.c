/* The types of parameters and results. */
#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "typescript.h"
#include "typing.h"

static const char *either(const ts_form *form, const char *list, const char *item) {
  return ts_join(form->compiler, list, " | ", item);
}

static const char *choices_type(const ts_form *form, const tni_param *param) {
  const char *type = "";
  for (int32_t i = 0; i < param->choice_count; i++)
    type = either(form, type, ts_string(form->compiler, param->choices[i]));
  return param->flags & TNI_CASELESS ? tni_make_text(form->compiler, "Caseless<%s>", type) : type;
}

static const char *int_type(const tni_param *param) {
  if (param->flags & TNI_IS_NAME) return param->types & TNI_TYPE_INTS ? "string | null" : "string";
  if (param->flags & TNI_IS_DIM) return "Dim";
  if (param->flags & TNI_HOLDS_NONE) return "number | null";
  return param->flags & TNI_IS_SIZE || param->types & TNI_TYPE_INTS ? "number" : "Int";
}

static const char *numbers_type(const ts_form *form, const tni_param *param) {
  tni_types types = param->types;
  if ((types & TNI_TYPE_NUMBER) == TNI_TYPE_NUMBER) return "Scalar";
  const char *type = types & TNI_TYPE_BOOL ? "boolean" : "";
  if (types & TNI_TYPE_FLOATS) return either(form, type, "Many<number>");
  if (types & TNI_TYPE_INTS)
    type = either(form, type, tni_make_text(form->compiler, "Many<%s>", int_type(param)));
  else if (types & TNI_TYPE_INT)
    type = either(form, type, int_type(param));
  if (types & TNI_TYPE_FLOAT) type = either(form, type, types & TNI_TYPE_INT ? "Float" : "number");
  return types & TNI_TYPE_COMPLEX ? either(form, type, "Complex") : type;
}

static bool is_receiver(const ts_form *form, int32_t at) {
  return form->passing[at] >= TS_THIS || (form->binding->in_place && at == 0);
}

const char *ts_param_type(const ts_form *form, int32_t at) {
  const tni_param *param = &form->entry->params[at];
  tni_types types = param->types;
  if (is_receiver(form, at)) return "Tensor";
  if (form->passing[at] == TS_SPREAD)
    return tni_make_text(form->compiler, "Spread<%s>", int_type(param));
  const char *type = types & TNI_TYPE_TENSOR || param->flags & TNI_FROM_TENSOR ? "Tensor" : "";
  if (types & TNI_TYPE_TENSORS) type = either(form, type, "readonly Tensor[]");
  if (types & (TNI_TYPE_NUMBER | TNI_TYPE_INTS | TNI_TYPE_FLOATS))
    type = either(form, type, numbers_type(form, param));
  if (types & TNI_TYPE_STRING)
    type = either(form, type,
                  param->choice_count            ? choices_type(form, param)
                  : param->flags & TNI_IS_DEVICE ? "Device"
                                                 : "string");
  if (types & TNI_TYPE_DTYPE) type = either(form, type, "DType");
  if (types & TNI_TYPE_GENERATOR) type = either(form, type, "Generator");
  if (types & TNI_TYPE_NONE) type = either(form, type, "null");
  /* Undefined is the default at the end of a call, and none within it, so the two must agree. */
  bool lacks_default = param->flags & TNI_HAS_DEFAULT && param->fallback.tag == TN_TAG_NONE;
  return lacks_default && form->passing[at] == TS_POSITIONAL ? either(form, type, "undefined")
                                                             : type;
}

/* `kernel_size` gives TKernel_size, and `A`, which may be another parameter than `a`, gives T_A. */
const char *ts_type_parameter(const ts_form *form, int32_t at) {
  const char *name = form->entry->params[at].name;
  if (!islower((unsigned char)*name)) return tni_make_text(form->compiler, "T_%s", name);
  return tni_make_text(form->compiler, "T%c%s", toupper((unsigned char)*name), name + 1);
}

bool ts_takes_out(const ts_form *form) {
  const tni_entry *entry = form->entry;
  for (int32_t i = 0; i < entry->result_count; i++)
    if (entry->results[i].types & TNI_TYPE_NONE) return false;
  return !form->binding->in_place && !form->binding->declaration->is_attribute &&
         entry->results[0].written == TNI_NO_PARAM &&
         entry->results[0].types & (TNI_TYPE_TENSOR | TNI_TYPE_TENSORS) &&
         tni_param_named(entry, "out") == TNI_NO_PARAM;
}

static const char *default_type(const ts_form *form, const tni_param *param) {
  tni_compiler *compiler = form->compiler;
  tn_value value = param->fallback;
  const char *items = "";
  if (!(param->flags & TNI_HAS_DEFAULT)) return param->flags & TNI_VARIADIC ? "[]" : "never";
  switch (value.tag) {
  case TN_TAG_NONE: return "null";
  case TN_TAG_BOOL: return value.integer ? "true" : "false";
  case TN_TAG_INT: return tni_make_text(compiler, "%" PRId64, value.integer);
  case TN_TAG_FLOAT: return "Float";
  case TN_TAG_STRING: return ts_string(compiler, value.string);
  case TN_TAG_DTYPE: return ts_string(compiler, tn_dtype_name((tn_dtype)value.integer));
  case TN_TAG_INTS:
    for (int32_t i = 0; i < value.count; i++)
      items = ts_join(compiler, items, ", ", tni_make_text(compiler, "%" PRId64, value.ints[i]));
    return tni_make_text(compiler, "[%s]", items);
  default: return "unknown";
  }
}

/* The type of what a call gave for a parameter. */
static const char *argument(ts_form *form, int32_t at) {
  const tni_param *param = &form->entry->params[at];
  if (form->passing[at] == TS_OWNER) return "this";
  if (form->passing[at] == TS_SPREAD && param->flags & TNI_VARIADIC) return "Tensor[]";
  if (form->passing[at] == TS_IN_OPTIONS) {
    form->generic_options = true;
    return tni_make_text(form->compiler, "Option<Own, \"%s\", %s>", param->name,
                         default_type(form, param));
  }
  form->generic_params |= 1u << at;
  const char *type = ts_type_parameter(form, at);
  return form->passing[at] == TS_MAY_BE_LEFT_OUT ? either(form, type, default_type(form, param))
                                                 : type;
}

static bool is_surely_tensor(const ts_form *form, int32_t at) {
  return is_receiver(form, at) ||
         (form->entry->params[at].types == TNI_TYPE_TENSOR && form->passing[at] == TS_POSITIONAL);
}

static const char *shape_of(ts_form *form, int32_t at) {
  if (!(form->entry->params[at].types & TNI_TYPE_TENSOR)) return "[]";
  const char *type = argument(form, at);
  return is_surely_tensor(form, at) ? tni_make_text(form->compiler, "%s[\"shape\"]", type)
                                    : tni_make_text(form->compiler, "ShapeOf<%s>", type);
}

static const char *shape_type(ts_form *form, tni_shape_typing shape) {
  /* The first `tensors` parameters of a rule stand for their shapes. */
  static const struct {
    const char *type;
    int32_t tensors;
    bool may_refuse;
  } rules[TNI_SHAPE_RULE_COUNT] = {
      [TNI_SHAPE_BROADCAST] = {"Broadcast", TNI_MAX_OPERANDS, true},
      [TNI_SHAPE_MATMUL] = {"MatMul", 2, true},
      [TNI_SHAPE_LINEAR] = {"Linear", 2, true},
      [TNI_SHAPE_REDUCTION] = {"Reduction", 1, true},
      [TNI_SHAPE_STRICT_REDUCTION] = {"StrictReduction", 1, true},
      [TNI_SHAPE_CREATION] = {"Creation", 0, false},
      [TNI_SHAPE_RESHAPE] = {"Reshape", 1, true},
      [TNI_SHAPE_TRANSPOSE] = {"Transpose", 1, true},
      [TNI_SHAPE_PERMUTE] = {"Permute", 1, true},
      [TNI_SHAPE_REVERSE] = {"Reverse", 1, false},
      [TNI_SHAPE_ADJOINT] = {"Adjoint", 1, false},
      [TNI_SHAPE_UNSQUEEZE] = {"Unsqueeze", 1, true},
      [TNI_SHAPE_LOSS] = {"Loss", 0, false},
  };
  if (shape.rule == TNI_SHAPE_SCALAR) return "[]";
  if (shape.rule == TNI_SHAPE_IDENTITY) return shape_of(form, shape.params[0]);
  const char *rule = rules[shape.rule].type;
  if (!rule) return NULL;
  const char *inputs = "";
  for (int32_t i = 0; i < shape.count; i++) {
    if (i > 1 && shape.rule == TNI_SHAPE_BROADCAST)
      inputs = tni_make_text(form->compiler, "%s<%s>", rule, inputs);
    const char *input =
        (i < rules[shape.rule].tensors ? shape_of : argument)(form, shape.params[i]);
    inputs = ts_join(form->compiler, inputs, ", ", input);
  }
  const char *type = tni_make_text(form->compiler, "%s<%s>", rule, inputs);
  if (rules[shape.rule].may_refuse && !form->outcome) form->outcome = type;
  return type;
}

static const char *operand_type(ts_form *form, int32_t at) {
  const tni_param *param = &form->entry->params[at];
  const char *type = argument(form, at);
  if (param->flags & TNI_FROM_TENSOR) return "unknown";
  if (param->types & TNI_TYPE_TENSORS) return tni_make_text(form->compiler, "Gathered<%s>", type);
  if (param->types & TNI_TYPE_FLOAT && !(param->types & TNI_TYPE_INT))
    return tni_make_text(form->compiler, "Floated<%s>", type);
  return type;
}

static const char *promoted_type(ts_form *form, tni_dtype_typing dtype) {
  tni_compiler *compiler = form->compiler;
  int32_t first = __builtin_ctz(dtype.params);
  const char *type = "";
  if (dtype.params == 1u << first && is_surely_tensor(form, first)) {
    type = tni_make_text(compiler, "%s[\"dtype\"]", argument(form, first));
  } else {
    for (uint32_t rest = dtype.params; rest; rest &= rest - 1)
      type = ts_join(compiler, type, ", ", operand_type(form, __builtin_ctz(rest)));
    type = tni_make_text(compiler, "Promote<[%s]>", type);
  }
  if (dtype.rule & TNI_RULE_FLOAT) type = tni_make_text(compiler, "ToFloat<%s>", type);
  if (dtype.rule & TNI_RULE_WIDEN) type = tni_make_text(compiler, "Widen<%s>", type);
  return dtype.rule & TNI_RULE_REAL ? tni_make_text(compiler, "Real<%s>", type) : type;
}

static const char *dtype_type(ts_form *form, tni_dtype_typing dtype) {
  const char *type = dtype.fixed    ? ts_string(form->compiler, tn_dtype_name(dtype.fixed))
                     : dtype.params ? promoted_type(form, dtype)
                                    : NULL;
  if (dtype.override == TNI_NO_PARAM) return type;
  return tni_make_text(form->compiler, "Override<%s, %s>", argument(form, dtype.override),
                       type ? type : "DType");
}

static const char *tensor_type(ts_form *form, int32_t index) {
  int32_t written = form->entry->results[index].written;
  if (written != TNI_NO_PARAM)
    return is_surely_tensor(form, written) ? argument(form, written) : "Tensor";
  tni_typing typing = typings_of(form->compiler, form->binding->declaration)[index];
  const char *shape = shape_type(form, typing.shape);
  const char *dtype = dtype_type(form, typing.dtype);
  if (!shape && !dtype) return "Tensor";
  form->generic_options |= ts_takes_out(form);
  return tni_make_text(form->compiler, "Result<%s, %s%s>", shape ? shape : "Shape",
                       dtype ? dtype : "DType", ts_takes_out(form) ? ", Own" : "");
}

/* The in-place form of a view gives the tensor another shape. */
static const char *in_place_type(ts_form *form) {
  tni_shape_typing rule = typings_of(form->compiler, form->binding->declaration)[0].shape;
  const char *shape = shape_type(form, rule);
  const char *self = argument(form, 0);
  if (rule.rule == TNI_SHAPE_BROADCAST)
    form->outcome = tni_make_text(form->compiler, "Into<%s, %s>", shape_of(form, 0), shape);
  if (rule.rule == TNI_SHAPE_BROADCAST || rule.rule == TNI_SHAPE_IDENTITY) return self;
  return tni_make_text(form->compiler, "Result<%s, %s[\"dtype\"]>", shape ? shape : "Shape", self);
}

static const char *one_result_type(ts_form *form, int32_t index) {
  static const struct {
    tni_types types;
    const char *type;
  } others[] = {{TNI_TYPE_TENSORS, "Tensor[]"},
                {TNI_TYPE_BOOL, "boolean"},
                {TNI_TYPE_INT | TNI_TYPE_FLOAT, "number"},
                {TNI_TYPE_INT, "bigint"},
                {TNI_TYPE_COMPLEX, "Complex"},
                {TNI_TYPE_STRING, "string"},
                {TNI_TYPE_DTYPE, "DType"},
                {TNI_TYPE_INTS | TNI_TYPE_FLOATS, "number[]"},
                {TNI_TYPE_NONE, "null"}};
  tni_types types = form->entry->results[index].types;
  const char *type = types & TNI_TYPE_TENSOR ? tensor_type(form, index) : "";
  for (size_t i = 0; i < sizeof others / sizeof *others; i++)
    if (types & others[i].types) type = either(form, type, others[i].type);
  return type;
}

const char *ts_result_type(ts_form *form) {
  tni_compiler *compiler = form->compiler;
  if (form->binding->in_place) return in_place_type(form);
  if (form->entry->result_count == 1) return one_result_type(form, 0);
  const char *names = "";
  const char *types = "";
  for (int32_t i = 0; i < form->entry->result_count; i++) {
    names = ts_join(compiler, names, ", ", ts_string(compiler, form->entry->results[i].name));
    types = ts_join(compiler, types, ", ", one_result_type(form, i));
  }
  return tni_make_text(compiler, "Named<[%s], [%s]>", names, types);
}
