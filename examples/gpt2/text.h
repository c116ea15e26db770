/* Text and JSON, from and to files. */
#ifndef GPT2_TEXT_H
#define GPT2_TEXT_H

#include <jansson.h>
#include <stddef.h>

typedef struct text {
  char *bytes;
  size_t length;
} text;

/* Without a byte-order mark, and with LF for each CRLF or CR. The caller frees the bytes. */
text read_text(const char *path);

/* The file must hold an object. */
json_t *read_json(const char *path);

/* The file appears whole or not at all. */
void write_text(text t, const char *path);

/* The member of `object` at a path such as "model.type"; NULL if it is absent or null. */
json_t *member(const json_t *object, const char *path);

/* Fails with "FILE: NAME is VALUE, but EXPECTATION". */
_Noreturn void refuse_member(const char *file, const char *name, const json_t *value,
                             const char *expectation);

#endif
