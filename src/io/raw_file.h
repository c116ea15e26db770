/* The bytes of an open file, at any offset. Messages leave it to the caller to name the file. */
#ifndef TENON_IO_RAW_FILE_H
#define TENON_IO_RAW_FILE_H

#include "base/reader.h"
#include "tensor/storage.h"

enum { TNI_START_BYTES = 512 };

typedef struct tni_raw_file {
  tni_reader reader;
  int64_t size;
  size_t start_length;
  char start[TNI_START_BYTES + 1]; /* the first bytes, and then zeros */
} tni_raw_file;

/* Reads only the start, so that a pipe can be refused before it is drained. Close the raw file even
 * after a failure. */
tn_error *tni_raw_open(tni_raw_file *raw, const char *path);

/* Of a file of text: the length of any byte order mark, and the start after that and any spaces. */
int tni_raw_mark_bytes(const tni_raw_file *raw);
const char *tni_raw_text(const tni_raw_file *raw);

/* Finds the size, which for a pipe means taking all of it into memory. What follows needs this. */
tn_error *tni_raw_settle(tni_raw_file *raw);

/* Fails, saying that the file is truncated, unless it holds these bytes, which `what` names. */
tn_error *tni_raw_expect(const tni_raw_file *raw, const char *what, int64_t offset, int64_t bytes);

tn_error *tni_raw_read(const tni_raw_file *raw, int64_t offset, void *buffer, int64_t bytes);

/* How elements lie in a file, and how they may be had. */
typedef struct tni_encoding {
  tn_dtype dtype;
  bool swapped;  /* the bytes are not in this processor's order */
  bool mappable; /* the user allows it */
} tni_encoding;

/* A new storage that shares nothing with any other. It is mapped only if it is large, aligned, and
 * needs no tni_make_native. */
tn_error *tni_raw_storage(const tni_raw_file *raw, int64_t offset, int64_t bytes,
                          tni_encoding encoding, tni_storage **storage);

void tni_raw_close(tni_raw_file *raw);

/* Puts bytes in this processor's order, and makes every bool 0 or 1, as kernels assume. */
void tni_make_native(char *data, int64_t bytes, tni_encoding encoding);

/* The unsigned little-endian number in up to 8 bytes. */
static inline uint64_t tni_little_endian(const void *data, int bytes) {
  uint64_t number = 0;
  for (int i = 0; i < bytes; i++)
    number |= (uint64_t)((const unsigned char *)data)[i] << 8 * i;
  return number;
}

static inline void tni_put_little_endian(char *data, int bytes, uint64_t number) {
  for (int i = 0; i < bytes; i++)
    data[i] = (char)(number >> 8 * i & 0xff);
}

/* The error for a part of a file that is over a limit. */
TNI_MAKES_ERROR tn_error *tni_too_long(const char *what, uint64_t bytes, int limit);

/* The error for a file that has only `found` of the `needed` bytes of `what`. */
TNI_MAKES_ERROR tn_error *tni_truncated(const char *what, int64_t needed, int64_t found);

#endif
