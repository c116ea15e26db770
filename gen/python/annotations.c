/* A parameter's type and default, and a description, as Python text. */
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "python/stubs.h"

static void emit_escaped(tni_text *out, const char *text, const char *indent) {
  for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
    if (*c == '\n' && indent)
      OUT(out, "\n%s", indent);
    else if (*c < ' ' || *c == 0x7f)
      OUT(out, "\\x%02x", *c);
    else
      OUT(out, "%s%c", *c == '"' || *c == '\\' ? "\\" : "", *c);
  }
}

void emit_docstring(tni_text *out, const char *indent, const char *text) {
  OUT(out, "%s    \"\"\"", indent);
  emit_escaped(out, text, indent);
  OUT(out, "\"\"\"\n");
}

static void emit_string(tni_text *out, const char *text) {
  OUT(out, "\"");
  emit_escaped(out, text, NULL);
  OUT(out, "\"");
}

/* Moves `text` into the arena. */
static const char *kept(tni_compiler *compiler, tni_text *text) {
  bool is_whole = tni_text_is_whole(text);
  const char *copy =
      is_whole ? tni_arena_copy(&compiler->arena, tni_text_string(text), text->length) : NULL;
  tni_text_free(text);
  if (!copy) tni_escape(compiler, tni_out_of_memory());
  return copy;
}

const char *quoted(tni_compiler *compiler, const char *text) {
  tni_text literal = {0};
  emit_string(&literal, text);
  return kept(compiler, &literal);
}

static void emit_float(tni_text *out, double value) {
  if (isfinite(value))
    tni_text_add_float(out, value);
  else
    OUT(out, "%s", isnan(value) ? "_math.nan" : value > 0 ? "_math.inf" : "-_math.inf");
}

static void emit_list(tni_text *out, tn_value list) {
  OUT(out, "(");
  for (int32_t i = 0; i < list.count; i++) {
    OUT(out, "%s", i ? ", " : "");
    if (list.tag == TN_TAG_INTS)
      OUT(out, "%lld", (long long)list.ints[i]);
    else
      emit_float(out, list.floats[i]);
  }
  OUT(out, "%s)", list.count == 1 ? "," : "");
}

static void emit_value(tni_text *out, tn_value value) {
  switch (value.tag) {
  case TN_TAG_NONE: OUT(out, "None"); break;
  case TN_TAG_BOOL: OUT(out, "%s", value.integer ? "True" : "False"); break;
  case TN_TAG_INT: OUT(out, "%lld", (long long)value.integer); break;
  case TN_TAG_FLOAT: emit_float(out, value.real); break;
  case TN_TAG_STRING: emit_string(out, value.string); break;
  case TN_TAG_DTYPE: OUT(out, "_core.%s", tn_dtype_name((tn_dtype)value.integer)); break;
  case TN_TAG_COMPLEX:
    OUT(out, "_Complex(");
    emit_float(out, value.parts[0]);
    OUT(out, ", ");
    emit_float(out, value.parts[1]);
    OUT(out, ")");
    break;
  default: emit_list(out, value); break;
  }
}

/* As in PyTorch, a list of one int is shown as that int. */
const char *default_text(const form *form, const tni_param *param) {
  tn_value value = param->fallback;
  bool is_lone = form->dialect == CORE && param->types == TNI_TYPE_INTS && value.count == 1;
  tni_text text = {0};
  emit_value(&text, is_lone ? tn_value_int(value.ints[0]) : value);
  return kept(form->compiler, &text);
}

/* With the first `capitals` letters in upper case, and the rest in lower. */
static const char *recased(tni_compiler *compiler, const char *word, size_t capitals) {
  char *copy = (char *)tni_make_text(compiler, "%s", word);
  for (size_t i = 0; copy[i]; i++)
    copy[i] = (char)(i < capitals ? toupper : tolower)((unsigned char)copy[i]);
  return copy;
}

static const char *choices_type(tni_compiler *compiler, const tni_param *param) {
  tni_text text = {0};
  for (int32_t i = 0; i < param->choice_count; i++) {
    const char *choice = param->choices[i];
    OUT(&text, "%s", i ? ", " : "Literal[");
    emit_string(&text, choice);
    if (!(param->flags & TNI_CASELESS)) continue;
    const char *others[] = {recased(compiler, choice, 0), recased(compiler, choice, SIZE_MAX),
                            recased(compiler, choice, 1)};
    for (size_t at = 0; at < sizeof others / sizeof *others; at++) {
      if (strcmp(others[at], choice) == 0 || (at && strcmp(others[at], others[at - 1]) == 0))
        continue;
      OUT(&text, ", ");
      emit_string(&text, others[at]);
    }
  }
  OUT(&text, "]%s",
      strcmp(param->name, "layout") == 0          ? " | _Layout"
      : strcmp(param->name, "memory_format") == 0 ? " | _MemoryFormat"
                                                  : "");
  return kept(compiler, &text);
}

static const char *string_type(const form *form, const tni_param *param) {
  if (!(param->types & TNI_TYPE_STRING)) return NULL;
  if (param->choice_count) return choices_type(form->compiler, param);
  return param->flags & TNI_IS_DEVICE ? "_Device" : "str";
}

/* A tensor without axes serves for a number, and so does one of NumPy's scalars. */
static bool is_strict(const form *form, const slot *slot) {
  return form->strict & BIT(slot->index) || slot->param->types & TNI_TYPE_TENSOR;
}

static const char *int_type(const form *form, const slot *slot) {
  uint16_t flags = slot->param->flags;
  if (flags & TNI_IS_NAME) return "_Name";
  if (flags & TNI_IS_DIM) return "_Dim";
  if (!is_strict(form, slot)) return "_Int";
  return flags & TNI_IS_SIZE ? "_Extent" : "int";
}

static const char *number_type(const form *form, const slot *slot) {
  tni_types types = slot->param->types;
  bool strict = is_strict(form, slot);
  if (types & TNI_TYPE_COMPLEX) return strict ? "_Number" : "_Scalar";
  if (types & (TNI_TYPE_FLOAT | TNI_TYPE_FLOATS)) return strict ? "float" : "_Float";
  if (types & (TNI_TYPE_INT | TNI_TYPE_INTS)) return int_type(form, slot);
  if (!(types & TNI_TYPE_BOOL)) return NULL;
  return slot->param->flags & TNI_FROM_TEXT ? "int" : "bool";
}

static const char *list_type(const form *form, const slot *slot) {
  const tni_param *param = slot->param;
  if (param->types & TNI_TYPE_FLOATS) return "Sequence[_Float]";
  if (!(param->types & TNI_TYPE_INTS)) return NULL;
  bool holds_none = param->flags & (TNI_HOLDS_NONE | TNI_IS_NAME);
  return tni_make_text(form->compiler, "Sequence[%s%s]", int_type(form, slot),
                       holds_none ? " | None" : "");
}

/* What the dialect's functions convert before the table sees it. */
static const char *converted_type(const form *form, const tni_param *param) {
  if (form->dialect == TENSORFLOW && param->types & TNI_TYPE_TENSOR) return "_Data";
  if (form->dialect == TENSORFLOW && param->types & TNI_TYPE_TENSORS) return "Sequence[_Data]";
  if (form->dialect == TENSORFLOW && param->types & (TNI_TYPE_INT | TNI_TYPE_INTS))
    return "Tensor | _Array";
  bool is_dtype = param->types & TNI_TYPE_DTYPE || strcmp(param->name, "dtype") == 0;
  if (form->dialect == MXNET && is_dtype) return "_NumpyDType";
  return param->flags & TNI_FROM_TENSOR ? "Tensor" : NULL;
}

const char *usual_annotation(const form *form, const slot *slot, const char *tensor,
                             const char *number) {
  const tni_param *param = slot->param;
  tni_types types = param->types;
  bool from_text = param->flags & TNI_FROM_TEXT;
  const char *parts[] = {types & TNI_TYPE_TENSOR ? tensor : NULL,
                         types & TNI_TYPE_TENSORS ? "Sequence[Tensor]" : NULL,
                         number && types & TNI_TYPE_FLOAT ? number : number_type(form, slot),
                         list_type(form, slot),
                         string_type(form, param),
                         types & TNI_TYPE_DTYPE ? "_DType[Any]" : NULL,
                         types & TNI_TYPE_GENERATOR ? "_Generator" : NULL,
                         from_text && !(types & TNI_TYPE_STRING) ? "str" : NULL,
                         number ? NULL : converted_type(form, param),
                         types & TNI_TYPE_NONE || (from_text && types & TNI_TYPE_LIST) ? "None"
                                                                                       : NULL};
  const char *all = "";
  for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
    if (parts[i]) all = tni_make_text(form->compiler, "%s%s%s", all, *all ? " | " : "", parts[i]);
  return all;
}

/* The type of each item, if the list may be spread out as in x.view(2, 3); or NULL. The rule is
 * that of dispatch/by_name.c. */
const char *spread_annotation(const form *form, const slot *slot) {
  const tni_entry *entry = &form->declaration->entry;
  const tni_param *param = slot->param;
  int32_t at = slot->index;
  if (form->is_member) return NULL;
  if (param->flags & TNI_VARIADIC) return "Tensor";
  bool spreads = (param->types & (TNI_TYPE_INT | TNI_TYPE_INTS)) == TNI_TYPE_INTS &&
                 !(param->flags & (TNI_FROM_TEXT | TNI_KEYWORD_ONLY)) &&
                 (at == 0 || (at == 1 && entry->operands & 1)) &&
                 (at + 1 == entry->param_count || entry->params[at + 1].flags & TNI_KEYWORD_ONLY);
  if (!spreads) return NULL;
  return param->flags & TNI_IS_NAME ? "_Name | None" : int_type(form, slot);
}
