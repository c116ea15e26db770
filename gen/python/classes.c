/* The table's part of Tensor, the layers of `module` clauses, and MindSpore's primitives. */
#include <string.h>

#include "python/stubs.h"

static const char indent[] = "    ";

static void emit_form(tni_text *out, const form *form) {
  tni_list forms = {0};
  tni_append(form->compiler, &forms, form);
  emit_definitions(out, indent, forms);
}

/* A property cannot be overloaded, so it takes its type from a method that is, through a protocol.
 */
static void emit_attribute(tni_text *out, tni_list forms) {
  form *getter = forms.items[0];
  const char *name = getter->name;
  getter->name = tni_make_text(getter->compiler, "_get_%s", name);
  emit_form(out, getter);
  OUT(out, "%s@property\n%sdef %s(self: _Has_%s[_Result]) -> _Result:\n", indent, indent, name,
      name);
  emit_docstring(out, indent, getter->declaration->doc);
}

/* As in bindings/python/src/tensor_arithmetic.c. */
static const struct {
  const char *stem, *name;
  int32_t operand_count;
  bool is_reflected;
} operators[] = {{"neg", "neg", 1, false},
                 {"pos", "positive", 1, false},
                 {"abs", "abs", 1, false},
                 {"invert", "bitwise_not", 1, false},
                 {"matmul", "matmul", 2, false},
                 {"lt", "lt", 2, false},
                 {"le", "le", 2, false},
                 {"eq", "eq", 2, false},
                 {"ne", "ne", 2, false},
                 {"gt", "gt", 2, false},
                 {"ge", "ge", 2, false},
                 {"add", "add", 2, true},
                 {"sub", "sub", 2, true},
                 {"mul", "mul", 2, true},
                 {"truediv", "true_divide", 2, true}, /* `div` without its rounding */
                 {"floordiv", "floor_divide", 2, true},
                 {"mod", "remainder", 2, true},
                 {"pow", "pow", 2, true},
                 {"and", "bitwise_and", 2, true},
                 {"or", "bitwise_or", 2, true},
                 {"xor", "bitwise_xor", 2, true},
                 {"lshift", "bitwise_left_shift", 2, true},
                 {"rshift", "bitwise_right_shift", 2, true}};

static void emit_operators(tni_text *out, tni_compiler *compiler) {
  static const struct {
    const char *prefix;
    int32_t receiver;
    bool in_place;
  } sides[] = {{"", 0, false}, {"r", 1, false}, {"i", 0, true}};
  for (size_t i = 0; i < sizeof operators / sizeof *operators; i++) {
    int32_t found = tni_find_binding(compiler, operators[i].name);
    for (int side = 0; found >= 0 && side < (operators[i].is_reflected ? 3 : 1); side++) {
      const tni_binding *binding = compiler->bindings.items[found];
      const char *name = tni_make_text(compiler, "__%s%s__", sides[side].prefix, operators[i].stem);
      form made = form_of(compiler, binding->declaration, name);
      made.slot_count = operators[i].operand_count;
      made.is_positional = true;
      made.in_place = sides[side].in_place;
      take_receiver(&made, sides[side].receiver);
      emit_form(out, &made);
    }
  }
}

static void emit_method(tni_text *out, tni_compiler *compiler, int32_t first) {
  const tni_binding *binding = compiler->bindings.items[first];
  tni_list forms = forms_of_name(compiler, first, true);
  if (!forms.count) return;
  const char *original = original_of(compiler, first);
  if (binding->declaration->is_attribute) {
    emit_attribute(out, forms);
  } else if (original && !strchr(original, '.') && !binding->in_place) {
    OUT(out, "%s%s = %s\n", indent, last_name(binding->name), original);
  } else {
    emit_definitions(out, indent, forms);
  }
}

void emit_methods(tni_text *out, tni_compiler *compiler) {
  const tni_list *bindings = &compiler->bindings;
  for (int32_t i = 0; i < bindings->count; i += tni_overload_count(compiler, i)) {
    const tni_binding *binding = bindings->items[i];
    if (!binding->declaration->is_attribute) continue;
    OUT(out, "class _Has_%s(Protocol[_Result]):\n", binding->name);
    OUT(out, "%sdef _get_%s(self) -> _Result: ...\n\n", indent, binding->name);
  }
  OUT(out, "class TableMethods:\n");
  emit_docstring(out, "", "The methods of Tensor that are operators of the table.");
  emit_operators(out, compiler);
  /* Aliases come last, after what they refer to. */
  for (int aliases = 0; aliases < 2; aliases++)
    for (int32_t i = 0; i < bindings->count; i += tni_overload_count(compiler, i))
      if ((original_of(compiler, i) != NULL) == aliases) emit_method(out, compiler, i);
}

/* A class that is made with `constructor`, keeps those settings, and is called as `call`. */
static void emit_class(tni_text *out, const char *name, const char *base, form *constructor,
                       form *call) {
  constructor->is_member = constructor->is_constructor = call->is_member = true;
  OUT(out, "\nclass %s(%s):\n", name, base);
  emit_docstring(out, "", call->declaration->doc);
  for (int32_t i = 0; i < constructor->slot_count; i++) {
    const slot *setting = &constructor->slots[i];
    if (strcmp(setting->name, "name") == 0) continue;
    form stored = *constructor;
    stored.strict = ~(uint32_t)0;
    OUT(out, "%s%s: %s\n", indent, setting->name,
        usual_annotation(&stored, setting, "Tensor", NULL));
  }
  emit_form(out, constructor);
  emit_form(out, call);
}

static form layer_form(tni_compiler *compiler, const tni_declaration *declaration, const char *name,
                       tni_list params) {
  form made = form_of(compiler, declaration, name);
  made.slot_count = params.count;
  for (int32_t i = 0; i < params.count; i++) {
    const tni_layer_param *item = params.items[i];
    made.slots[i] =
        (slot){item->name, &item->param, tni_param_named(&declaration->entry, item->param.name)};
  }
  return made;
}

void emit_layers(tni_text *out, tni_compiler *compiler, tni_list *names) {
  for (int32_t i = 0; i < compiler->declarations.count; i++) {
    const tni_declaration *declaration = compiler->declarations.items[i];
    const tni_layer *layer = &declaration->layer;
    if (!layer->name) continue;
    form constructor = layer_form(compiler, declaration, "__init__", layer->settings);
    form forward = layer_form(compiler, declaration, "forward", layer->inputs);
    emit_class(out, layer->name, "_Module", &constructor, &forward);
    tni_append(compiler, names, layer->name);
  }
}

/* With only the parameters that are, or are not, marked `init`. */
static form primitive_form(tni_compiler *compiler, const tni_binding *binding, bool settings) {
  form made = form_of(compiler, binding->declaration, binding->name);
  made.name = settings ? "__init__" : "__call__";
  made.takes_out = !settings;
  int32_t count = 0;
  for (int32_t i = 0; i < made.slot_count; i++)
    if (((made.slots[i].param->flags & TNI_IS_INIT) != 0) == settings)
      made.slots[count++] = made.slots[i];
  made.slot_count = count;
  return made;
}

void emit_primitives(tni_text *out, tni_compiler *compiler, tni_list *names) {
  static const char prefix[] = "mindspore::";
  for (int32_t i = 0; i < compiler->bindings.count; i += tni_overload_count(compiler, i)) {
    const tni_binding *binding = compiler->bindings.items[i];
    const char *name = last_name(binding->name);
    if (strncmp(binding->name, prefix, strlen(prefix)) != 0) continue;
    if (binding->declaration->entry.is_private) continue;
    tni_append(compiler, names, name);
    form constructor = primitive_form(compiler, binding, true);
    form call = primitive_form(compiler, binding, false);
    emit_class(out, name, "_Primitive", &constructor, &call);
  }
}
