/* Replacing files whole. Messages leave it to the caller to name the file. */
#ifndef TENON_BASE_WRITER_H
#define TENON_BASE_WRITER_H

#include "base/reader.h"

enum { TNI_LONGEST_PATH = 4096 };

/* Writes to a draft beside the file, which takes the file's place once it is all on the disk. Where
 * the file system allows, the draft has no name until then, so that a kill leaves nothing behind.
 * A closed pipe or a limit on the size of files is an error, and raises no signal. */
typedef struct tni_writer {
  int descriptor;
  int sink;   /* the pipe for which `descriptor` stands in, or -1 */
  bool named; /* the draft is */
  char target[TNI_LONGEST_PATH];
  char draft[TNI_LONGEST_PATH]; /* empty for a pipe or device, which cannot be replaced */
} tni_writer;

tn_error *tni_writer_open(tni_writer *writer, const char *path);

/* Without this, which must come first, the only offset is TNI_NEXT. What goes to a pipe is then
 * held in memory until the writer closes. */
tn_error *tni_writer_allow_offsets(tni_writer *writer);

tn_error *tni_writer_write(tni_writer *writer, int64_t offset, const void *data, size_t bytes);

/* Puts the file in place; or, given an `error`, removes the draft and passes that on. */
tn_error *tni_writer_close(tni_writer *writer, tn_error *error);

/* Replaces a pipe with a file in memory, which holds the `start` that was read and all the rest. */
tn_error *tni_spool(tni_reader *reader, const void *start, size_t bytes);

#endif
