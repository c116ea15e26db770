/* JSON in a file, through Jansson. */
#ifndef TENON_IO_JSON_H
#define TENON_IO_JSON_H

#include <jansson.h>

#include "base/text.h"
#include "io/raw_file.h"

/* The limit that the safetensors package has for a header. */
enum { TNI_LONGEST_JSON = 100000000 };

/* The object in a part of a file, which `what` names. It must have no key twice. */
tn_error *tni_read_json(const tni_raw_file *raw, const char *what, int64_t offset, uint64_t bytes,
                        json_t **object);

/* `flags` are those of json_dumps. Returns false if there is no memory. */
bool tni_text_add_json(tni_text *text, const json_t *value, size_t flags);

#endif
