/* An overload's functions. Each is a signature, which GHC checks calls against, over a body of two
 * words, which keeps thousands of them quick to compile. */
#include <string.h>

#include "haskell.h"

typedef struct writer {
  tni_text *out;
  tni_compiler *compiler;
  const tni_binding *binding;
  const tni_entry *entry;
  const char *function;
  int32_t arity;
} writer;

/* Tenon.Internal.Takes gives a literal the type of the first kind, so numbers lead. */
static const struct {
  tni_types types;
  const char *name;
} kinds[] = {{TNI_TYPE_NUMBER, "Number"},   {TNI_TYPE_INT, "Int"},
             {TNI_TYPE_FLOAT, "Double"},    {TNI_TYPE_INTS, "[Int]"},
             {TNI_TYPE_FLOATS, "[Double]"}, {TNI_TYPE_COMPLEX, "Complex Double"},
             {TNI_TYPE_BOOL, "Bool"},       {TNI_TYPE_STRING, "String"},
             {TNI_TYPE_TENSOR, "Tensor"},   {TNI_TYPE_TENSORS, "[Tensor]"},
             {TNI_TYPE_DTYPE, "DType"},     {TNI_TYPE_GENERATOR, "Generator"},
             {TNI_TYPE_NONE, "None"}};
enum { KIND_COUNT = sizeof kinds / sizeof *kinds };

int32_t haskell_arity_of(const tni_entry *entry) {
  int32_t arity = 0;
  while (arity < entry->param_count &&
         !(entry->params[arity].flags & (TNI_KEYWORD_ONLY | TNI_HAS_DEFAULT)))
    arity++;
  return arity;
}

/* The one Haskell type that holds just these types; NULL if there is none. */
static const char *single_type(tni_compiler *compiler, tni_types types) {
  tni_types present = types & ~(tni_types)TNI_TYPE_NONE;
  if (!present || present & (present - 1) || present == TNI_TYPE_COMPLEX) return NULL;
  int at = 0;
  while (at + 1 < KIND_COUNT && kinds[at].types != present)
    at++;
  return tni_make_text(compiler, "%s%s", present == types ? "" : "Maybe ", kinds[at].name);
}

/* NULL if the argument may have several types. */
static const char *argument_type(const writer *writer, int32_t index) {
  const tni_param *param = &writer->entry->params[index];
  if (index == 0 && writer->binding->in_place) return "Tensor";
  bool has_more = param->choice_count || param->flags & (TNI_FROM_TENSOR | TNI_HOLDS_NONE);
  return has_more ? NULL : single_type(writer->compiler, param->types);
}

static void emit_kinds(tni_text *out, const tni_param *param) {
  tni_types rest = param->types | (param->flags & TNI_FROM_TENSOR ? TNI_TYPE_TENSOR : 0);
  const char *separator = "";
  OUT(out, "'[ ");
  for (int32_t i = 0; i < param->choice_count; i++) {
    OUT(out, "%s", i ? ", " : "OneOf '[");
    emit_haskell_string(out, param->choices[i]);
  }
  if (param->choice_count) {
    OUT(out, "]");
    separator = ", ";
    rest &= ~(tni_types)TNI_TYPE_STRING;
  }
  for (int i = 0; i < KIND_COUNT; i++) {
    if ((rest & kinds[i].types) != kinds[i].types) continue;
    bool has_gaps = kinds[i].types == TNI_TYPE_INTS && param->flags & TNI_HOLDS_NONE;
    OUT(out, "%s%s", separator, has_gaps ? "[Maybe Int]" : kinds[i].name);
    separator = ", ";
    rest &= ~kinds[i].types;
  }
  OUT(out, " ]");
}

/* As in Haskell's own libraries, a name that ends in an underscore returns nothing. */
static bool returns_nothing(const writer *writer) {
  const char *name = writer->binding->name;
  return writer->binding->in_place ||
         (name[strlen(name) - 1] == '_' && writer->entry->results[0].written != TNI_NO_PARAM);
}

static void emit_result(const writer *writer) {
  int32_t count = returns_nothing(writer) ? 0 : writer->entry->result_count;
  bool bracketed = count != 1 || writer->entry->results[0].types & TNI_TYPE_NONE;
  OUT(writer->out, "Tenon %s", bracketed ? "(" : "");
  for (int32_t i = 0; i < count; i++) {
    tni_types types = writer->entry->results[i].types;
    if (types == (TNI_TYPE_TENSOR | TNI_TYPE_TENSORS)) types = TNI_TYPE_TENSORS;
    const char *type = single_type(writer->compiler, types);
    OUT(writer->out, "%s%s", i ? ", " : "", type ? type : "Value");
  }
  OUT(writer->out, "%s\n", bracketed ? ")" : "");
}

/* The kind of `out`; NULL if the overload takes none. */
static const char *out_kind(const writer *writer) {
  const tni_entry *entry = writer->entry;
  if (writer->binding->in_place || entry->writes || tni_param_named(entry, "out") != TNI_NO_PARAM)
    return NULL;
  for (int32_t i = 0; i < entry->result_count; i++)
    if (entry->results[i].types != TNI_TYPE_TENSOR && entry->results[i].types != TNI_TYPE_TENSORS)
      return NULL;
  bool is_lone = entry->result_count == 1 && entry->results[0].types == TNI_TYPE_TENSOR;
  return is_lone ? "Tensor" : "[Tensor]";
}

static void emit_keywords(const writer *writer) {
  const tni_entry *entry = writer->entry;
  const char *opening = "'[";
  OUT(writer->out, "  Keywords \"%s\"\n", writer->binding->name);
  for (int32_t i = writer->arity; i < entry->param_count; i++, opening = " ,") {
    const tni_param *param = &entry->params[i];
    bool optional = param->flags & (TNI_HAS_DEFAULT | TNI_VARIADIC);
    OUT(writer->out, "    %s %s \"%s\" ", opening, optional ? "Optional" : "Required", param->name);
    emit_kinds(writer->out, param);
    OUT(writer->out, "\n");
  }
  if (out_kind(writer))
    OUT(writer->out, "    %s Optional \"out\" '[ %s ]\n", opening, out_kind(writer));
  OUT(writer->out, "     ] keywords =>\n");
}

static void emit_definition(const writer *writer, bool with_keywords) {
  tni_text *out = writer->out;
  const tni_param *params = writer->entry->params;
  const char *prime = with_keywords ? "'" : "";
  OUT(out, "%s%s ::\n", writer->function, prime);
  for (int32_t i = 0; i < writer->arity; i++) {
    if (argument_type(writer, i)) continue;
    OUT(out, "  Takes \"%s\" \"%s\" ", writer->binding->name, params[i].name);
    emit_kinds(out, &params[i]);
    OUT(out, " a%d =>\n", i + 1);
  }
  if (with_keywords) emit_keywords(writer);
  OUT(out, "  ");
  for (int32_t i = 0; i < writer->arity; i++) {
    const char *type = argument_type(writer, i);
    OUT(out, "%s -> ", type ? type : tni_make_text(writer->compiler, "a%d", i + 1));
  }
  OUT(out, "%s", with_keywords ? "keywords -> " : "");
  emit_result(writer);
  OUT(out, "%s%s = Call.%s%d \"%s\"#\n", writer->function, prime, with_keywords ? "keyed" : "plain",
      writer->arity, writer->binding->name);
}

static void emit_description(const writer *writer) {
  tni_text *out = writer->out;
  const tni_declaration *declaration = writer->binding->declaration;
  OUT(out, "\n-- | ");
  emit_haddock(out, declaration->doc);
  if (writer->binding->in_place) OUT(out, "\n-- The result is written to the first argument.");
  OUT(out, "\n--\n-- > %s", writer->binding->name);
  for (const char *c = declaration->signature; *c; c++)
    OUT(out, "%c", (unsigned char)*c < ' ' ? ' ' : *c);
  OUT(out, "\n");
}

void emit_haskell_functions(tni_text *out, tni_compiler *compiler, const tni_binding *binding) {
  const tni_entry *entry = &binding->declaration->entry;
  writer writer = {out,
                   compiler,
                   binding,
                   entry,
                   haskell_function_of(compiler, binding),
                   haskell_arity_of(entry)};
  bool needs_keywords = false;
  for (int32_t i = writer.arity; i < entry->param_count; i++)
    needs_keywords |= !(entry->params[i].flags & (TNI_HAS_DEFAULT | TNI_VARIADIC));
  emit_description(&writer);
  emit_definition(&writer, needs_keywords);
  if (needs_keywords || (writer.arity == entry->param_count && !out_kind(&writer))) return;
  OUT(out, "\n-- | '%s', with keywords.\n", writer.function);
  emit_definition(&writer, true);
}
