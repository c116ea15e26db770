/* The message for a mistake: its place and cause, the line that it is in, and a caret. */
#ifndef TENON_LANG_REPORT_H
#define TENON_LANG_REPORT_H

#include "lang/compiler.h"

/* Each reading of a text, and of a template's body at each `use`, has its own copy of the file's
 * name, by which a place leads back to it. These return that copy. `file` is the template's. */
const char *tni_start_source(tni_compiler *compiler, const tni_source *source);
const char *tni_start_use(tni_compiler *compiler, const char *file, const char *name,
                          const tni_place *use);

/* `place` may be NULL. */
TNI_MAKES_ERROR tn_error *tni_describe_mistake(const tni_compiler *compiler, const tni_place *place,
                                               const char *cause);

/* How many bytes the line break at `at` has, be it LF, CRLF or CR; 0 if there is none. */
static inline int tni_line_break(const char *at, const char *end) {
  if (at == end || (*at != '\n' && *at != '\r')) return 0;
  return *at == '\r' && end - at > 1 && at[1] == '\n' ? 2 : 1;
}

/* A column is a character, other than a byte-order mark. */
int32_t tni_count_columns(const char *at, const char *end);

#endif
