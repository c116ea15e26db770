/* Writing zip archives, through libzip. The same members always give the same bytes. */
#ifndef TENON_IO_ARCHIVE_WRITER_H
#define TENON_IO_ARCHIVE_WRITER_H

#include "base/writer.h"

typedef struct tni_archive_writer tni_archive_writer;

/* Gives the next part of a member, which must last until the call after; at the end, no bytes. */
typedef tn_error *(*tni_supplier)(void *context, const char **data, size_t *bytes);

tn_error *tni_archive_begin(tni_writer *writer, bool compress, tni_archive_writer **archive);

/* `name` is UTF-8. The supplier is not called until the archive ends. */
tn_error *tni_archive_add(tni_archive_writer *archive, const char *name, uint64_t bytes,
                          tni_supplier supplier, void *context);

/* Writes the archive, unless given an `error`, which it passes on. Frees `archive`, which may be
 * NULL after a failure. */
tn_error *tni_archive_end(tni_archive_writer *archive, tn_error *error);

#endif
