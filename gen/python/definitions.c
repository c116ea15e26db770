/* Writes a `def` for each variant of a form, or several where one cannot say it all. */
#include <string.h>

#include "python/stubs.h"

/* One `def`. Python has no required parameter after an optional one, except by keyword: so either
 * the first `positional` slots are all given, or a gap ends the positional ones. */
typedef struct definition {
  const form *form;
  const variant *variant;
  int32_t positional;
  bool spreads;
} definition;

static bool is_reserved(const char *name) {
  static const char words[] = " False None True and as assert async await break class continue def "
                              "del elif else except finally for from global if import in is lambda "
                              "nonlocal not or pass raise return try while with yield ";
  return is_among(words, name);
}

static bool is_optional(const variant *variant, const slot *slot) {
  return slot->param->flags & TNI_HAS_DEFAULT && !(variant->required & BIT(slot->index));
}

static bool is_keyword_only(const form *form, const slot *slot) {
  return slot->param->flags & TNI_KEYWORD_ONLY && !form->is_constructor;
}

/* `type`, with `precise` for the first `usual`. */
static const char *replaced(const form *form, const char *type, const char *usual,
                            const char *precise) {
  const char *found = strstr(type, usual);
  if (!found) return type;
  return tni_make_text(form->compiler, "%.*s%s%s", (int)(found - type), type, precise,
                       found + strlen(usual));
}

static const char *annotation(const form *form, const variant *variant, const slot *slot) {
  int32_t index = slot->index;
  if (variant->types[index]) return variant->types[index];
  if (form->is_constructor) return usual_annotation(form, slot, "Tensor", NULL);
  if (index == returned_param(form))
    return changes_axes(form) ? "_Bare" : index == form->receiver ? "Tensor" : "_T";
  const char *axes = variant->axes[index];
  const char *tensor = tensor_type(form->compiler, operand_dtype(form, variant, index), axes);
  if (index == form->receiver || (axes && !(variant->or_plain & BIT(index)))) return tensor;
  tni_dtype_typing dtype = typings_of(form->compiler, form->declaration)->dtype;
  const char *number = variant->tie && dtype.params & BIT(index) ? variant->number : NULL;
  const char *type = usual_annotation(form, slot, tensor,
                                      number ? number
                                      : axes ? "_Number"
                                             : NULL);
  if (variant->no_axis & BIT(index)) return replaced(form, type, "_Dim", "int | str");
  bool is_given = index == dtype.override && !variant->is_bare;
  return is_given ? replaced(form, type, "_DType[Any]", "_DType[_Given]") : type;
}

static void emit_parameter(tni_text *out, const definition *definition, int32_t at) {
  const form *form = definition->form;
  const slot *slot = &form->slots[at];
  const char *type = annotation(form, definition->variant, slot);
  OUT(out, "%s%s", slot->name, is_reserved(slot->name) ? "_" : "");
  if (slot->index != form->receiver || strcmp(type, "Tensor") != 0) OUT(out, ": %s", type);
  if (at >= definition->positional && is_optional(definition->variant, slot))
    OUT(out, " = %s", default_text(form, slot->param));
  if (is_reserved(slot->name)) OUT(out, ", /");
}

static void emit_spread(tni_text *out, const definition *definition, const slot *slot) {
  const char *type = spread_annotation(definition->form, slot);
  if (definition->variant->spread)
    OUT(out, "%s", definition->variant->spread);
  else if (slot->param->flags & (TNI_VARIADIC | TNI_IS_NAME))
    OUT(out, "*%s: %s", slot->name, type);
  else
    OUT(out, "%s: %s, /, *more: %s", slot->name, type, type);
}

static void emit_parameters(tni_text *out, const definition *definition) {
  const form *form = definition->form;
  const char *comma = form->is_member ? ", " : "";
  bool by_keyword = false;
  bool has_gap = false;
  OUT(out, "%s", form->is_member ? "self" : "");
  for (int32_t at = 0; at < form->slot_count; at++, comma = ", ") {
    const slot *slot = &form->slots[at];
    bool optional = at >= definition->positional && is_optional(definition->variant, slot);
    bool starts_keywords = !by_keyword && (is_keyword_only(form, slot) || (has_gap && !optional));
    OUT(out, "%s%s", comma, starts_keywords ? "*, " : "");
    by_keyword |= starts_keywords;
    has_gap |= optional;
    if (definition->spreads && spread_annotation(form, slot)) {
      emit_spread(out, definition, slot);
      by_keyword = !definition->variant->spread || strchr(definition->variant->spread, '*');
    } else {
      emit_parameter(out, definition, at);
    }
  }
  const char *result = out_annotation(form, definition->variant);
  if (form->is_positional) {
    OUT(out, ", /");
    return;
  }
  if (!result && !form->trailing) return;
  OUT(out, "%s%s", comma, by_keyword ? "" : "*, ");
  if (result) OUT(out, "out: %s | None = None%s", result, form->trailing ? ", " : "");
  OUT(out, "%s", form->trailing ? form->trailing : "");
}

static void append_definition(tni_list *all, definition model) {
  definition *copy = tni_make(model.form->compiler, 1, sizeof *copy);
  *copy = model;
  tni_append(model.form->compiler, all, copy);
}

static void append_definitions(tni_list *all, const form *form, const variant *variant) {
  append_definition(all, (definition){form, variant, 0, false});
  bool has_gap = false;
  for (int32_t at = 0; at < form->slot_count && !is_keyword_only(form, &form->slots[at]); at++) {
    const slot *slot = &form->slots[at];
    bool optional = is_optional(variant, slot);
    if (has_gap && !optional) append_definition(all, (definition){form, variant, at, false});
    has_gap |= optional;
    if (spread_annotation(form, slot) && (variant->spread || !variant->types[slot->index]))
      append_definition(all, (definition){form, variant, at, true});
  }
}

void emit_definitions(tni_text *out, const char *indent, tni_list forms) {
  tni_list all = {0};
  for (int32_t i = 0; i < forms.count; i++) {
    tni_list variants = variants_of(forms.items[i]);
    for (int32_t at = 0; at < variants.count; at++)
      append_definitions(&all, forms.items[i], variants.items[at]);
  }
  const tni_declaration *described = NULL;
  for (int32_t i = 0; i < all.count; i++) {
    const definition *definition = all.items[i];
    const form *form = definition->form;
    if (all.count > 1) OUT(out, "%s@overload\n", indent);
    OUT(out, "%sdef %s(", indent, form->name);
    emit_parameters(out, definition);
    bool describes = form->declaration != described && !form->is_member;
    OUT(out, ") -> %s:%s\n", result_annotation(form, definition->variant), describes ? "" : " ...");
    if (describes) emit_docstring(out, indent, form->declaration->doc);
    described = form->declaration;
  }
}
