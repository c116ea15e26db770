/* Reading files, and replacing them whole. Messages leave it to the caller to name the file. */
#ifndef TENON_BASE_FILE_H
#define TENON_BASE_FILE_H

#include <stdint.h>

#include "base/error.h"

typedef struct tni_reader {
  int descriptor;
  int64_t left; /* bytes; -1 where that cannot be known, as for a pipe */
  int64_t size; /* when it was opened; -1 for a pipe or device */
} tni_reader;

tn_error *tni_reader_open(tni_reader *reader, const char *path);

/* `*got` is less than `bytes` only at the end of the file. */
tn_error *tni_reader_read(tni_reader *reader, void *buffer, size_t bytes, size_t *got);

/* The same into a block that grows as the bytes arrive, so that asking for more than there is costs
 * nothing. A zero byte follows them. The caller frees `*block`, even after a failure. */
tn_error *tni_reader_gather(tni_reader *reader, size_t bytes, char **block, size_t *got);

/* The same from any offset of a file that has a size. */
tn_error *tni_reader_read_at(const tni_reader *reader, int64_t offset, void *buffer, size_t bytes,
                             size_t *got);

/* Replaces a pipe with a file in memory, of the `start` that was read and all the rest. */
tn_error *tni_reader_spool(tni_reader *reader, const void *start, size_t bytes);

int64_t tni_reader_size_now(const tni_reader *reader);

void tni_reader_close(tni_reader *reader);

enum { TNI_LONGEST_PATH = 4096 };

/* Writes to a draft beside the file, which takes the file's place once it is all on the disk. */
typedef struct tni_writer {
  int descriptor;
  char target[TNI_LONGEST_PATH];
  char draft[TNI_LONGEST_PATH]; /* empty for a pipe or device, which cannot be replaced */
} tni_writer;

tn_error *tni_writer_open(tni_writer *writer, const char *path);
tn_error *tni_writer_write(tni_writer *writer, const void *data, size_t bytes);

/* Puts the file in place; or, given an `error`, removes the draft and passes that on. */
tn_error *tni_writer_close(tni_writer *writer, tn_error *error);

#endif
