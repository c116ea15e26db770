#include "definitions.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <tenon/define.h>

#include "failure.h"
#include "schema.h"

/* Above the library's limit, which then gives the message; and the end of an endless device. */
enum { MOST_BYTES = 1 << 25 };

static tn_error *cannot_read(const char *path) {
  char message[1024];
  (void)snprintf(message, sizeof message, "%.900s: cannot be read: %s", path, strerror(errno));
  return tn_error_new(TN_ERROR_FILE, message);
}

static tn_error *read_and_define(const char *path) {
  bool is_input = strcmp(path, "-") == 0;
  FILE *file = is_input ? stdin : fopen(path, "rb");
  if (!file) return cannot_read(path);
  char *text = allocate(MOST_BYTES);
  size_t length = fread(text, 1, MOST_BYTES, file);
  tn_error *error = ferror(file) ? cannot_read(path) : NULL;
  if (!error) tn_define_source(is_input ? "<stdin>" : path, text, length, &error);
  free(text);
  if (!is_input) (void)fclose(file);
  return error;
}

tn_error *define_file(const char *path, json_t *schemas) {
  int32_t count = schemas ? tn_op_count() : 0;
  const tn_op **before = allocate((size_t)count * sizeof *before);
  for (int32_t i = 0; i < count; i++)
    before[i] = tn_op_at(i);
  tn_error *error = read_and_define(path);
  for (int32_t i = 0; schemas && i < tn_op_count(); i++) {
    const tn_op *op = tn_op_at(i);
    int32_t at = 0;
    while (at < count && before[at] != op)
      at++;
    if (at == count) json_array_append_new(schemas, schema_of(op));
  }
  free(before);
  return error;
}

void report_definition_error(const tn_error *error) {
  (void)fflush(stdout);
  (void)fprintf(stderr, "%s%s\n", tn_error_status(error) == TN_ERROR_DEFINITION ? "" : "tenon: ",
                tn_error_message(error));
}
