/* The table's names and text, as Haskell spells them. */
#include <ctype.h>
#include <string.h>

#include "base/spelling.h"
#include "haskell.h"
#include "words.h"

static const char *capitalised(tni_compiler *compiler, const char *part) {
  static const char *const spellings[] = {"FFT", "MindSpore", "MXNet", "NN", "TF"};
  for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++)
    if (tni_same_letters(part, spellings[i])) return spellings[i];
  return tni_make_text(compiler, "%c%s", toupper((unsigned char)*part), part + 1);
}

const char *haskell_module_of(tni_compiler *compiler, const char *name) {
  const char *end = last_name(name);
  const char *module = name == end ? "Tenon.Ops" : "Tenon";
  for (; name < end; name += strspn(name, ".:")) {
    const char *part = tni_make_copy(compiler, name, strcspn(name, ".:"));
    module = tni_make_text(compiler, "%s.%s", module, capitalised(compiler, part));
    name += strlen(part);
  }
  return module;
}

static bool is_reserved(const char *name) {
  return is_among(" case class data default deriving do else foreign if import in infix infixl"
                  " infixr instance let module newtype of then type where ",
                  name);
}

const char *haskell_function_of(tni_compiler *compiler, const tni_binding *binding) {
  const char *name = last_name(binding->name);
  const char *suffix = binding->declaration->suffix;
  bool in_place = name[strlen(name) - 1] == '_';
  const char *words = tni_make_text(compiler, "%s_%s", name, suffix ? suffix : "");
  char *camel = tni_make(compiler, strlen(words) + 1, 1);
  size_t start = strspn(words, "_");
  size_t length = 0;
  for (size_t i = 0; words[i]; i++) {
    if (i <= start)
      camel[length++] = words[i];
    else if (words[i] != '_')
      camel[length++] = (char)(words[i - 1] == '_' ? toupper((unsigned char)words[i]) : words[i]);
  }
  if (in_place) camel[length] = '_';
  bool allowed = !isupper((unsigned char)*camel) && !is_reserved(camel);
  return allowed ? camel : tni_make_text(compiler, "_%s", camel);
}

void emit_haskell_string(tni_text *out, const char *text) {
  OUT(out, "\"");
  for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
    if (*c < ' ' || *c == 0x7f)
      OUT(out, "\\%d\\&", *c);
    else
      OUT(out, "%s%c", strchr("\"\\", *c) ? "\\" : "", *c);
  }
  OUT(out, "\"");
}

/* Backquotes mark code in the table. Nothing else may be taken for markup. */
void emit_haddock(tni_text *out, const char *text) {
  bool in_code = false;
  for (const char *c = text; *c; c++) {
    if (*c == '`' && (in_code || strchr(c + 1, '`'))) {
      in_code = !in_code;
      OUT(out, "@");
      continue;
    }
    bool is_markup = strchr("\\/'`\"@<>$#[*", *c) || (*c == '_' && c[1] == '_');
    OUT(out, "%s%c", is_markup ? "\\" : "", (unsigned char)*c < ' ' ? ' ' : *c);
  }
}
