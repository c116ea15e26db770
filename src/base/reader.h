/* Reading files and folders. Messages leave it to the caller to name the file. */
#ifndef TENON_BASE_READER_H
#define TENON_BASE_READER_H

#include <stdint.h>

#include "base/error.h"
#include "base/table.h"

typedef struct tni_reader {
  int descriptor;
} tni_reader;

/* Close the reader even after a failure. */
tn_error *tni_reader_open(tni_reader *reader, const char *path);

/* -1 for a pipe or device. */
int64_t tni_reader_size(const tni_reader *reader);

/* The offset that means "after the last read from there", and the only one that a pipe has. */
enum { TNI_NEXT = -1 };

/* `*got` is less than `bytes` only at the end of the file. */
tn_error *tni_reader_read(const tni_reader *reader, int64_t offset, void *buffer, size_t bytes,
                          size_t *got);

void tni_reader_close(tni_reader *reader);

bool tni_is_folder(const char *path);

/* Adds a row for each name in the folder that does not start with a dot, in no order. */
tn_error *tni_list_folder(const char *path, tni_table *names);

/* "cannot be `action`: ", and what the system says of the errno `code`. */
TNI_MAKES_ERROR tn_error *tni_cannot_be(const char *action, int code);

#endif
