/* The ways in which Python offers a name of the table. */
#include <string.h>

#include "python/stubs.h"

dialect dialect_of(const char *name) {
  if (strncmp(name, "tf::", 4) == 0) return TENSORFLOW;
  if (strncmp(name, "mxnet::", 7) == 0) return MXNET;
  return strstr(name, "::") ? OTHER_DIALECT : CORE;
}

bool has_text(tni_list texts, const char *text) {
  for (int32_t i = 0; i < texts.count; i++)
    if (strcmp(texts.items[i], text) == 0) return true;
  return false;
}

form form_of(tni_compiler *compiler, const tni_declaration *declaration, const char *name) {
  const tni_entry *entry = &declaration->entry;
  form made = {compiler,
               declaration,
               last_name(name),
               dialect_of(name),
               .slot_count = entry->param_count,
               .receiver = TNI_NO_PARAM};
  for (int32_t i = 0; i < entry->param_count; i++)
    made.slots[i] = (slot){entry->params[i].name, &entry->params[i], i};
  return made;
}

void take_receiver(form *form, int32_t receiver) {
  memmove(form->slots + 1, form->slots, (size_t)receiver * sizeof *form->slots);
  form->slots[0] = (slot){"self", &form->declaration->entry.params[receiver], receiver};
  form->receiver = receiver;
}

const slot *slot_of(const form *form, int32_t index) {
  for (int32_t i = 0; i < form->slot_count; i++)
    if (form->slots[i].index == index) return &form->slots[i];
  return NULL;
}

/* The places at which some overload of binding `first` takes tensors. */
static uint32_t places_of_tensors(const tni_compiler *compiler, int32_t first) {
  uint32_t places = 0;
  for (int32_t i = 0; i < tni_overload_count(compiler, first); i++) {
    const tni_binding *binding = compiler->bindings.items[first + i];
    const tni_entry *entry = &binding->declaration->entry;
    for (int32_t at = 0; at < entry->param_count; at++)
      if (entry->params[at].types & (TNI_TYPE_TENSOR | TNI_TYPE_TENSORS)) places |= BIT(at);
  }
  return places;
}

/* What mxnet/_calling.py takes beyond the entry's parameters. */
static const char *mxnet_keywords(const form *form) {
  const tni_entry *entry = &form->declaration->entry;
  if (strcmp(entry->name, "mxnet::Custom") == 0)
    return "name: str | None = None, **keywords: object";
  return tni_param_named(entry, "name") == TNI_NO_PARAM ? "name: str | None = None" : NULL;
}

/* Also appends the form for each parameter's second keyword. */
static void append_form(tni_list *forms, const form *model) {
  for (int32_t renamed = -1; renamed < model->slot_count; renamed++) {
    if (renamed >= 0 && !model->slots[renamed].param->alias) continue;
    form *copy = tni_make(model->compiler, 1, sizeof *copy);
    *copy = *model;
    if (renamed >= 0) copy->slots[renamed].name = model->slots[renamed].param->alias;
    tni_append(model->compiler, forms, copy);
  }
}

tni_list forms_of_name(tni_compiler *compiler, int32_t first, bool as_method) {
  tni_list forms = {0};
  for (int32_t i = 0; i < tni_overload_count(compiler, first); i++) {
    const tni_binding *binding = compiler->bindings.items[first + i];
    const tni_declaration *declaration = binding->declaration;
    if (declaration->entry.is_private) continue;
    if (as_method ? !tni_is_method(binding) : declaration->only_method) continue;
    form made = form_of(compiler, declaration, binding->name);
    made.in_place = binding->in_place;
    made.takes_out = !as_method;
    made.strict = places_of_tensors(compiler, first);
    if (made.dialect == MXNET) made.trailing = mxnet_keywords(&made);
    if (as_method) take_receiver(&made, declaration->entry.roles.receiver);
    append_form(&forms, &made);
  }
  return forms;
}

static bool have_same_overloads(const tni_compiler *compiler, int32_t first, int32_t second) {
  int32_t count = tni_overload_count(compiler, first);
  if (count != tni_overload_count(compiler, second)) return false;
  for (int32_t i = 0; i < count; i++) {
    const tni_binding *one = compiler->bindings.items[first + i];
    const tni_binding *other = compiler->bindings.items[second + i];
    if (one->declaration != other->declaration || one->in_place != other->in_place) return false;
  }
  return true;
}

const char *original_of(tni_compiler *compiler, int32_t first) {
  const tni_binding *binding = compiler->bindings.items[first];
  const char *own = binding->declaration->entry.name;
  if (!binding->is_alias || dialect_of(own) != dialect_of(binding->name)) return NULL;
  const char *name = tni_make_text(compiler, "%s%s", own, binding->in_place ? "_" : "");
  int32_t found = tni_find_binding(compiler, name);
  if (found < 0 || found == first || !have_same_overloads(compiler, first, found)) return NULL;
  return ((const tni_binding *)compiler->bindings.items[found])->name;
}
