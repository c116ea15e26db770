#include "io/archive_writer.h"

#include <string.h>
#include <zip.h>

#include "base/memory.h"

enum {
  LEVEL = 6, /* zlib's own default. libzip's is 9, which is much slower for little */
  EARLIEST_DATE = 1 << 5 | 1 /* 1 January 1980, as MS-DOS writes it */
};

/* The mode that unzip gives a member. With libzip's, anyone could write to it. */
#define PLAIN_FILE (UINT32_C(0100644) << 16)

struct tni_archive_writer {
  zip_t *zip;
  tni_writer *writer;
  bool compress;
  uint64_t position, size;
  tn_error *failure;   /* of the writer or a supplier, which says more than libzip would */
  zip_error_t refusal; /* the same, as libzip is told it */
};

typedef struct member {
  tni_archive_writer *archive;
  uint64_t bytes;
  tni_supplier supplier;
  void *context;
  const char *data; /* what is left of the latest part */
  size_t left;
} member;

static zip_int64_t give_up(tni_archive_writer *archive, tn_error *error) {
  tn_error_release(archive->failure);
  archive->failure = error;
  zip_error_set(&archive->refusal, ZIP_ER_WRITE, 0);
  return -1;
}

static tn_error *explain(tni_archive_writer *archive, zip_error_t *cause) {
  if (archive->failure) return tni_error_retain(archive->failure);
  if (zip_error_code_zip(cause) == ZIP_ER_MEMORY) return tni_out_of_memory();
  return tni_fail(TN_ERROR_FILE, "cannot be written: %s", zip_error_strerror(cause));
}

static zip_int64_t take_bytes(tni_archive_writer *archive, const void *data, uint64_t bytes) {
  tn_error *error = tni_writer_write(archive->writer, (int64_t)archive->position, data, bytes);
  if (error) return give_up(archive, error);
  archive->position += bytes;
  if (archive->position > archive->size) archive->size = archive->position;
  return (zip_int64_t)bytes;
}

/* libzip writes through this, to a file that it finds empty. To put that in place is the writer's
 * business, so the other commands have nothing to do. */
static zip_int64_t take(void *context, void *data, zip_uint64_t length, zip_source_cmd_t command) {
  tni_archive_writer *archive = context;
  switch (command) {
  case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_WRITABLE;
  case ZIP_SOURCE_WRITE: return take_bytes(archive, data, length);
  case ZIP_SOURCE_TELL_WRITE: return (zip_int64_t)archive->position;
  case ZIP_SOURCE_ERROR: return zip_error_to_data(&archive->refusal, data, length);
  case ZIP_SOURCE_SEEK_WRITE: {
    zip_int64_t position = zip_source_seek_compute_offset(archive->position, archive->size, data,
                                                          length, &archive->refusal);
    if (position >= 0) archive->position = (uint64_t)position;
    return position < 0 ? -1 : 0;
  }
  default: return 0;
  }
}

static zip_int64_t supply_bytes(member *from, void *data, uint64_t wanted) {
  tn_error *error = from->left ? NULL : from->supplier(from->context, &from->data, &from->left);
  if (error) return give_up(from->archive, error);
  size_t bytes = wanted < from->left ? wanted : from->left;
  memcpy(data, from->data, bytes);
  from->data += bytes;
  from->left -= bytes;
  return (zip_int64_t)bytes;
}

/* libzip reads a member through this. Knowing the size, it uses zip64 only where it must. */
static zip_int64_t supply(void *context, void *data, zip_uint64_t length,
                          zip_source_cmd_t command) {
  member *from = context;
  switch (command) {
  case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_READABLE;
  case ZIP_SOURCE_READ: return supply_bytes(from, data, length);
  case ZIP_SOURCE_ERROR: return zip_error_to_data(&from->archive->refusal, data, length);
  case ZIP_SOURCE_STAT:
    *(zip_stat_t *)data = (zip_stat_t){.valid = ZIP_STAT_SIZE, .size = from->bytes};
    return sizeof(zip_stat_t);
  case ZIP_SOURCE_FREE: tni_free(from); return 0;
  default: return 0;
  }
}

tn_error *tni_archive_begin(tni_writer *writer, bool compress, tni_archive_writer **archive) {
  TNI_TRY(tni_writer_allow_offsets(writer));
  tni_archive_writer *made = *archive = tni_allocate(sizeof *made);
  if (!made) return tni_out_of_memory();
  *made = (tni_archive_writer){.writer = writer, .compress = compress};
  zip_error_init(&made->refusal);
  zip_source_t *sink = zip_source_function_create(take, made, &made->refusal);
  made->zip = sink ? zip_open_from_source(sink, ZIP_CREATE | ZIP_TRUNCATE, &made->refusal) : NULL;
  if (made->zip) return NULL;
  zip_source_free(sink);
  return explain(made, &made->refusal);
}

tn_error *tni_archive_add(tni_archive_writer *archive, const char *name, uint64_t bytes,
                          tni_supplier supplier, void *context) {
  member *from = tni_allocate(sizeof *from);
  if (!from) return tni_out_of_memory();
  *from = (member){archive, bytes, supplier, context, "", 0};
  zip_t *zip = archive->zip;
  zip_source_t *source = zip_source_function(zip, supply, from);
  if (!source) tni_free(from);
  zip_int64_t index = source ? zip_file_add(zip, name, source, ZIP_FL_ENC_UTF_8) : -1;
  if (index < 0) zip_source_free(source);
  zip_int32_t method = archive->compress ? ZIP_CM_DEFLATE : ZIP_CM_STORE;
  bool added =
      index >= 0 && zip_set_file_compression(zip, (uint64_t)index, method, LEVEL) == 0 &&
      zip_file_set_external_attributes(zip, (uint64_t)index, 0, ZIP_OPSYS_UNIX, PLAIN_FILE) == 0 &&
      zip_file_set_dostime(zip, (uint64_t)index, 0, EARLIEST_DATE, 0) == 0;
  return added ? NULL : explain(archive, zip_get_error(zip));
}

static tn_error *write_members(tni_archive_writer *archive) {
  /* libzip would write no file at all. */
  static const char empty[22] = "PK\5\6";
  if (zip_get_num_entries(archive->zip, 0) == 0)
    return tni_writer_write(archive->writer, 0, empty, sizeof empty);
  if (zip_close(archive->zip) != 0) return explain(archive, zip_get_error(archive->zip));
  archive->zip = NULL;
  return archive->failure ? tni_error_retain(archive->failure) : NULL;
}

tn_error *tni_archive_end(tni_archive_writer *archive, tn_error *error) {
  if (!archive) return error;
  if (!error) error = write_members(archive);
  if (archive->zip) zip_discard(archive->zip);
  tn_error_release(archive->failure);
  zip_error_fini(&archive->refusal);
  tni_free(archive);
  return error;
}
