/* Reading zip archives, through libzip. Messages name the member, but not the file. */
#ifndef TENON_IO_ARCHIVE_H
#define TENON_IO_ARCHIVE_H

#include <string.h>

#include "io/raw_file.h"

typedef struct tni_archive tni_archive;

typedef struct tni_member {
  const char *name; /* UTF-8, which lasts as long as the archive */
  int64_t bytes;    /* when unpacked */
  bool compressed;
  bool has_checksum; /* torch.save can be told to write zeros instead */
} tni_member;

/* Whether a file starts as a zip archive does, as far as it goes. The length of a safetensors
 * header could spell the same, but its brace is no method of zip's. */
static inline bool tni_is_archive(const tni_raw_file *raw) {
  if (raw->start[8] == '{') return false;
  size_t length = raw->start_length < 4 ? raw->start_length : 4;
  return length >= 2 &&
         (memcmp(raw->start, "PK\3\4", length) == 0 || memcmp(raw->start, "PK\5\6", length) == 0);
}

/* `raw` must outlast the archive. Refuses repeated names, encryption, methods other than storing
 * and deflating, and sizes that the file could not hold: so a member's size is safe to allocate. */
tn_error *tni_archive_open(const tni_raw_file *raw, tni_archive **archive);
void tni_archive_close(tni_archive *archive);

int64_t tni_archive_count(const tni_archive *archive);
tni_member tni_archive_member(const tni_archive *archive, int64_t index);

/* -1 if there is no such member. */
int64_t tni_archive_find(const tni_archive *archive, const char *name);

/* Unpacks a part of a member, which must have it. If that is its end, any checksum must hold. */
tn_error *tni_archive_read(tni_archive *archive, int64_t index, int64_t offset, void *buffer,
                           int64_t bytes);

/* Where a member's bytes start in the raw file, for tni_raw_read, which looks at no checksum; or
 * -1 if it is compressed or empty. */
tn_error *tni_archive_offset(tni_archive *archive, int64_t index, int64_t *offset);

/* A member from `offset` to its end, unpacked and checked, in a new storage. Nothing is mapped. */
tn_error *tni_archive_storage(tni_archive *archive, int64_t index, int64_t offset,
                              tni_encoding encoding, tni_storage **storage);

#endif
