/* Names, literals and comments in TypeScript. Whatever bytes they are given stay text. */
#include <string.h>

#include "typescript.h"
#include "words.h"

const char *ts_string(tni_compiler *compiler, const char *text) {
  char *quoted = tni_make(compiler, strlen(text) * strlen("\\x00") + sizeof "\"\"", 1);
  char *end = quoted;
  *end++ = '"';
  for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
    if (*c < ' ' || *c == '"' || *c == '\\')
      end = stpcpy(end, tni_make_text(compiler, "\\x%02x", *c));
    else
      *end++ = (char)*c;
  }
  *end = '"';
  return quoted;
}

/* A member that is called `new` would declare a constructor. */
const char *ts_key(tni_compiler *compiler, const char *name) {
  return strpbrk(name, ".:") || strcmp(name, "new") == 0 ? ts_string(compiler, name) : name;
}

const char *ts_variable(tni_compiler *compiler, const char *name) {
  static const char reserved[] =
      " arguments await break case catch class const continue debugger default delete do else enum"
      " eval export extends false finally for function if implements import in instanceof"
      " interface let new null package private protected public return static super switch this"
      " throw true try typeof var void while with yield"
      /* and what the generated code itself uses */
      " operator options ";
  bool is_reserved = is_among(reserved, name);
  return is_reserved ? tni_make_text(compiler, "%s$", name) : name;
}

const char *ts_join(tni_compiler *compiler, const char *list, const char *separator,
                    const char *item) {
  return *list ? tni_make_text(compiler, "%s%s%s", list, separator, item) : item;
}

/* Nothing may end the comment, or be taken for a tag. */
static void emit_comment_text(tni_text *out, int indent, const char *text) {
  for (const char *c = text; *c; c++) {
    bool ends = *c == '/' && c > text && c[-1] == '*';
    bool tags = *c == '@' && c[1] != ' ';
    if (*c == '\n')
      OUT(out, "\n%*s * ", indent, "");
    else
      OUT(out, "%s%c", ends || tags ? "\\" : "", *c);
  }
}

void ts_emit_doc(tni_text *out, int indent, const tni_binding *const *bindings, int32_t count) {
  OUT(out, "%*s/**", indent, "");
  for (int32_t i = 0; i < count; i++) {
    const tni_declaration *declaration = bindings[i]->declaration;
    if (i) OUT(out, "\n%*s *", indent, "");
    OUT(out, "\n%*s * %s", indent, "", bindings[i]->in_place ? "In place. " : "");
    emit_comment_text(out, indent, declaration->doc);
    OUT(out, "\n%*s *\n%*s * `%s", indent, "", indent, "", bindings[i]->name);
    emit_comment_text(out, indent, declaration->signature);
    OUT(out, "`");
  }
  OUT(out, "\n%*s */\n", indent, "");
}
