#include "emit/c_text.h"

#include <math.h>
#include <string.h>

void tni_emit_string(tni_text *out, const char *text) {
  OUT(out, "\"");
  while (*text) {
    size_t plain = 0;
    while (text[plain] >= ' ' && text[plain] < 127 && !strchr("\"\\?", text[plain]))
      plain++;
    OUT(out, "%.*s", (int)plain, text);
    text += plain;
    if (!*text) break;
    OUT(out, strchr("\"\\?", *text) ? "\\%c" : "\\%03o", (unsigned char)*text);
    text++;
  }
  OUT(out, "\"");
}

/* The length of a control character at `text`, or 0. Compilers warn of those that reorder a line,
 * U+202A to U+202E and U+2066 to U+2069. */
static int control_length(const unsigned char *text) {
  if (text[0] < ' ' || text[0] == 127) return 1;
  bool reorders = text[0] == 0xE2 && ((text[1] == 0x80 && text[2] >= 0xAA && text[2] <= 0xAE) ||
                                      (text[1] == 0x81 && text[2] >= 0xA6 && text[2] <= 0xA9));
  return reorders ? 3 : 0;
}

void tni_emit_comment_text(tni_text *out, const char *text) {
  while (*text) {
    int control = control_length((const unsigned char *)text);
    bool pairs = (text[0] == '*' && text[1] == '/') || (text[0] == '/' && text[1] == '*') ||
                 (text[0] == '?' && text[1] == '?');
    OUT(out, "%c%s", control ? ' ' : *text, pairs ? " " : "");
    text += control ? control : 1;
  }
}

void tni_emit_double(tni_text *out, double value) {
  if (isfinite(value))
    tni_text_add_float(out, value);
  else
    OUT(out, "%s", isnan(value) ? "NAN" : value > 0 ? "INFINITY" : "-INFINITY");
}

const char *tni_to_identifier(char *name) {
  static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
  for (char *at = name; *(at += strspn(at, allowed));)
    *at = '_';
  return name;
}
