/* The names that entries go by: their own, their aliases, and their in-place forms. */
#include <stdlib.h>
#include <string.h>

#include "lang/compiler.h"

enum { MOST_OVERLOADS = 64 };

const char *tni_short_name(const char *name) {
  size_t length = strlen(TNI_FUNCTIONAL);
  return strncmp(name, TNI_FUNCTIONAL, length) == 0 ? name + length : name;
}

int32_t tni_param_named(const tni_entry *entry, const char *name) {
  for (int32_t i = 0; i < entry->param_count; i++)
    if (strcmp(entry->params[i].name, name) == 0) return i;
  for (int32_t i = 0; i < entry->param_count; i++)
    if (entry->params[i].alias && strcmp(entry->params[i].alias, name) == 0) return i;
  return TNI_NO_PARAM;
}

static bool has_in_place_form(tni_compiler *compiler, const tni_declaration *declaration) {
  const tni_entry *entry = &declaration->entry;
  bool possible = entry->operands & 1 && !(entry->params[0].flags & (TNI_IS_MASK | TNI_WRITTEN)) &&
                  entry->result_count == 1 && entry->results[0].types == TNI_TYPE_TENSOR;
  bool asked = declaration->in_place || entry->roles.inplace != TNI_NO_PARAM;
  if (asked && !possible)
    tni_reject(compiler, declaration->place,
               "an in-place form needs a tensor as the first parameter, and one result");
  return declaration->in_place || (possible && entry->kind == TNI_POINTWISE);
}

static void add_binding(tni_compiler *compiler, tni_binding model) {
  tni_binding *binding = tni_make(compiler, 1, sizeof *binding);
  *binding = model;
  binding->order = compiler->bindings.count;
  tni_append(compiler, &compiler->bindings, binding);
}

/* A user's entry goes without an in-place form whose name another operator has. */
static bool is_taken(const tni_compiler *compiler, const char *name) {
  for (int32_t i = 0; i < compiler->declarations.count; i++)
    if (strcmp(((const tni_entry *)compiler->declarations.items[i])->name, name) == 0) return true;
  return compiler->known->is_built_in(name);
}

static void bind_entry(tni_compiler *compiler, tni_declaration *declaration) {
  bool in_place = has_in_place_form(compiler, declaration);
  for (int32_t i = -1; i < declaration->aliases.count; i++) {
    const char *name = i < 0 ? declaration->entry.name : declaration->aliases.items[i];
    add_binding(compiler, (tni_binding){name, declaration, .is_alias = i >= 0});
    /* As in PyTorch, built-in namespaces other than nn.functional have no in-place forms. */
    if (!in_place || (!compiler->known && strpbrk(tni_short_name(name), ".:"))) continue;
    name = tni_make_text(compiler, "%s_", name);
    if (!compiler->known || !is_taken(compiler, name))
      add_binding(compiler, (tni_binding){name, declaration, .in_place = true, .is_alias = i >= 0});
  }
}

static int by_name_then_order(const void *left, const void *right) {
  const tni_binding *a = *(const tni_binding *const *)left;
  const tni_binding *b = *(const tni_binding *const *)right;
  int order = strcmp(a->name, b->name);
  return order ? order : a->order - b->order;
}

static const tni_binding *binding_at(const tni_compiler *compiler, int32_t at) {
  return compiler->bindings.items[at];
}

static void refuse_twins(tni_compiler *compiler, const tni_binding *earlier,
                         const tni_binding *later) {
  const tni_declaration *a = earlier->declaration;
  const tni_declaration *b = later->declaration;
  if (strcmp(a->suffix ? a->suffix : "", b->suffix ? b->suffix : "") != 0) return;
  if (a != b && strcmp(a->entry.name, b->entry.name) != 0 && earlier->is_alias && later->is_alias)
    return;
  tni_reject(compiler, b->place, "'%s' is already defined at %s:%d; an overload needs a [suffix]",
             later->name, a->place->file, a->place->line);
}

void tni_bind_names(tni_compiler *compiler) {
  compiler->bindings.count = 0;
  for (int32_t i = 0; i < compiler->declarations.count; i++)
    if (!tni_declaration_of(compiler->declarations.items[i])->owner)
      bind_entry(compiler, compiler->declarations.items[i]);
  tni_list *bindings = &compiler->bindings;
  if (bindings->count)
    qsort(bindings->items, (size_t)bindings->count, sizeof *bindings->items, by_name_then_order);
  for (int32_t first = 0; first < bindings->count; first++) {
    int32_t count = tni_overload_count(compiler, first);
    if (count > MOST_OVERLOADS)
      tni_reject(compiler, binding_at(compiler, first + MOST_OVERLOADS)->declaration->place,
                 "a name has at most %d overloads", MOST_OVERLOADS);
    for (int32_t other = count - 1; other > 0; other--)
      refuse_twins(compiler, binding_at(compiler, first), binding_at(compiler, first + other));
  }
}

int32_t tni_overload_count(const tni_compiler *compiler, int32_t first) {
  int32_t end = first + 1;
  while (end < compiler->bindings.count &&
         strcmp(binding_at(compiler, end)->name, binding_at(compiler, first)->name) == 0)
    end++;
  return end - first;
}

static int32_t search(const tni_compiler *compiler, const char *name) {
  int32_t low = 0;
  for (int32_t high = compiler->bindings.count; low < high;) {
    int32_t middle = low + (high - low) / 2;
    if (strcmp(binding_at(compiler, middle)->name, name) < 0)
      low = middle + 1;
    else
      high = middle;
  }
  bool found = low < compiler->bindings.count && strcmp(binding_at(compiler, low)->name, name) == 0;
  return found ? low : -1;
}

int32_t tni_find_binding(const tni_compiler *compiler, const char *name) {
  int32_t found = search(compiler, name);
  if (found >= 0) return found;
  char longer[256];
  tni_text text = tni_text_in(longer, sizeof longer);
  tni_text_add(&text, TNI_FUNCTIONAL "%s", name);
  return search(compiler, longer);
}

bool tni_is_method(const tni_binding *binding) {
  const tni_declaration *declaration = binding->declaration;
  const tni_entry *entry = &declaration->entry;
  return declaration->only_method ||
         (!strpbrk(binding->name, ".:") && !declaration->only_function &&
          entry->operands >> entry->roles.receiver & 1);
}

const tn_op *tni_make_op(tni_compiler *compiler, int32_t first, bool with_private) {
  int32_t count = tni_overload_count(compiler, first);
  tni_overload *overloads = tni_make(compiler, (size_t)count, sizeof *overloads);
  tn_op *op = tni_make(compiler, 1, sizeof *op);
  *op = (tn_op){binding_at(compiler, first)->name, .overloads = overloads};
  for (int32_t i = first; i < first + count; i++) {
    const tni_binding *binding = binding_at(compiler, i);
    const tni_declaration *declaration = binding->declaration;
    if (declaration->entry.is_private && !with_private) continue;
    overloads[op->overload_count++] = (tni_overload){&declaration->entry, binding->in_place};
    if (!declaration->only_method) op->flags |= TN_OP_FUNCTION;
    if (tni_is_method(binding)) op->flags |= TN_OP_METHOD;
    if (binding->in_place) op->flags |= TN_OP_IN_PLACE;
  }
  return op;
}

const tn_op *tni_find_op(tni_compiler *compiler, const char *name) {
  int32_t own = search(compiler, name);
  const tn_op *known = own < 0 && compiler->known ? compiler->known->find(name) : NULL;
  if (own < 0 && !(known && strcmp(known->name, name) == 0)) own = tni_find_binding(compiler, name);
  return own < 0 ? known : tni_make_op(compiler, own, true);
}

const char *tni_c_name_of(tni_compiler *compiler, const tni_binding *binding) {
  const char *name = tni_short_name(binding->name);
  const char *chosen = binding->declaration->c_name;
  if (chosen && !binding->is_alias)
    name = tni_make_text(compiler, "%s%s", chosen, binding->in_place ? "_" : "");
  size_t length = strlen(name);
  bool in_place = name[length - 1] == '_' && binding->declaration->suffix;
  const char *suffix = binding->declaration->suffix;
  char *text = (char *)tni_make_text(compiler, "%.*s%s%s%s", (int)length - in_place, name,
                                     suffix ? "_" : "", suffix ? suffix : "", in_place ? "_" : "");
  char *end = text;
  for (const char *c = text; *c; c++) {
    if (*c == ':') c++;
    *end++ = (char)(*c == ':' || *c == '.' ? '_' : *c);
  }
  *end = '\0';
  return text;
}

const char *tni_entry_c_name(tni_compiler *compiler, const tni_declaration *declaration) {
  return tni_c_name_of(compiler, &(tni_binding){.name = declaration->entry.name,
                                                .declaration = (tni_declaration *)declaration});
}
