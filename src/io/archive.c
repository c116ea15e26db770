#include "io/archive.h"

#include <inttypes.h>
#include <string.h>
#include <zip.h>

#include "base/memory.h"

enum {
  GREATEST_RATIO = 1032, /* of deflate: 258 bytes from a match of two bits */
  LONGEST_READ = 1 << 30 /* libzip counts in 32 bits on the way to zlib */
};

struct tni_archive {
  zip_t *zip;
  const tni_raw_file *raw;
  int64_t position;
  int64_t last_read;   /* where libzip last read */
  tn_error *failure;   /* of the raw file, which says more than libzip would */
  zip_error_t refusal; /* the same, as libzip is told it */
};

static zip_int64_t serve_bytes(tni_archive *archive, void *data, zip_uint64_t wanted) {
  int64_t left = archive->raw->size - archive->position;
  int64_t bytes = wanted < (uint64_t)left ? (int64_t)wanted : left;
  tn_error *error = tni_raw_read(archive->raw, archive->position, data, bytes);
  if (error) {
    tn_error_release(archive->failure);
    archive->failure = error;
    zip_error_set(&archive->refusal, ZIP_ER_READ, 0);
    return -1;
  }
  archive->last_read = archive->position;
  archive->position += bytes;
  return bytes;
}

/* libzip reads through this, so that it sees the very file that is open, whatever the path now
 * leads to. */
static zip_int64_t serve(void *context, void *data, zip_uint64_t length, zip_source_cmd_t command) {
  tni_archive *archive = context;
  uint64_t size = (uint64_t)archive->raw->size;
  switch (command) {
  case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_SEEKABLE;
  case ZIP_SOURCE_OPEN: return archive->position = 0;
  case ZIP_SOURCE_READ: return serve_bytes(archive, data, length);
  case ZIP_SOURCE_TELL: return archive->position;
  case ZIP_SOURCE_ERROR: return zip_error_to_data(&archive->refusal, data, length);
  case ZIP_SOURCE_SEEK: {
    zip_int64_t position = zip_source_seek_compute_offset((uint64_t)archive->position, size, data,
                                                          length, &archive->refusal);
    if (position >= 0) archive->position = position;
    return position < 0 ? -1 : 0;
  }
  case ZIP_SOURCE_STAT: {
    zip_stat_t *facts = data;
    facts->size = size;
    facts->valid |= ZIP_STAT_SIZE;
    return sizeof *facts;
  }
  default: return 0;
  }
}

/* `member` is NULL for a failure of the whole. */
static tn_error *explain(tni_archive *archive, zip_error_t *cause, const char *member) {
  tn_error *failure = archive->failure;
  archive->failure = NULL;
  if (failure) return failure;
  int code = zip_error_code_zip(cause);
  if (code == ZIP_ER_MEMORY) return tni_out_of_memory();
  if (member)
    return tni_fail(TN_ERROR_FILE, "is damaged: its member '%s' cannot be unpacked (%s)", member,
                    code == ZIP_ER_CRC ? "the checksum is wrong" : zip_error_strerror(cause));
  if (code == ZIP_ER_NOZIP)
    return tni_fail(TN_ERROR_FILE, "is truncated or damaged: it starts as a zip archive, but lacks "
                                   "the list of members that ends one");
  return tni_fail(TN_ERROR_FILE, "is inconsistent: its list of members cannot be read (%s)",
                  zip_error_strerror(cause));
}

/* Members may not overlap to make a small file unpack to a vast one, so each uses up `*room`. */
static tn_error *check_member(tni_archive *archive, int64_t index, uint64_t *room) {
  zip_stat_t facts;
  if (zip_stat_index(archive->zip, (uint64_t)index, 0, &facts) != 0)
    return explain(archive, zip_get_error(archive->zip), NULL);
  if (tni_archive_find(archive, facts.name) != index)
    return tni_fail(TN_ERROR_FILE, "is inconsistent: it has two members named '%s'", facts.name);
  if (facts.encryption_method != ZIP_EM_NONE)
    return tni_fail(TN_ERROR_FILE, "its member '%s' is encrypted", facts.name);
  bool stored = facts.comp_method == ZIP_CM_STORE;
  if (!stored && facts.comp_method != ZIP_CM_DEFLATE)
    return tni_fail(TN_ERROR_FILE, "its member '%s' is compressed by method %d, and not deflated",
                    facts.name, facts.comp_method);
  if (facts.comp_size > *room ||
      (stored ? facts.size != facts.comp_size : facts.size / GREATEST_RATIO > facts.comp_size))
    return tni_fail(TN_ERROR_FILE,
                    "is inconsistent: its member '%s' claims %" PRIu64 " bytes, packed in %" PRIu64
                    ", which the file cannot hold",
                    facts.name, facts.size, facts.comp_size);
  *room -= facts.comp_size;
  return NULL;
}

static tn_error *list_members(tni_archive *archive) {
  zip_error_t cause;
  zip_error_init(&cause);
  zip_source_t *served = zip_source_function_create(serve, archive, &cause);
  archive->zip = served ? zip_open_from_source(served, ZIP_RDONLY, &cause) : NULL;
  tn_error *error = archive->zip ? NULL : explain(archive, &cause, NULL);
  if (!archive->zip) zip_source_free(served);
  zip_error_fini(&cause);
  uint64_t room = (uint64_t)archive->raw->size;
  for (int64_t index = 0; !error && index < tni_archive_count(archive); index++)
    error = check_member(archive, index, &room);
  return error;
}

tn_error *tni_archive_open(const tni_raw_file *raw, tni_archive **archive) {
  tni_archive *made = tni_allocate(sizeof *made);
  if (!made) return tni_out_of_memory();
  *made = (tni_archive){.raw = raw};
  zip_error_init(&made->refusal);
  tn_error *error = list_members(made);
  if (error)
    tni_archive_close(made);
  else
    *archive = made;
  return error;
}

void tni_archive_close(tni_archive *archive) {
  if (!archive) return;
  if (archive->zip) zip_discard(archive->zip);
  tn_error_release(archive->failure);
  zip_error_fini(&archive->refusal);
  tni_free(archive);
}

int64_t tni_archive_count(const tni_archive *archive) {
  return zip_get_num_entries(archive->zip, 0);
}

tni_member tni_archive_member(const tni_archive *archive, int64_t index) {
  zip_stat_t facts;
  if (zip_stat_index(archive->zip, (uint64_t)index, 0, &facts) != 0)
    return (tni_member){.name = ""};
  return (tni_member){facts.name, (int64_t)facts.size, facts.comp_method != ZIP_CM_STORE,
                      facts.crc != 0};
}

int64_t tni_archive_find(const tni_archive *archive, const char *name) {
  return zip_name_locate(archive->zip, name, 0);
}

static tn_error *wrong_length(const char *member, const char *comparison) {
  return tni_fail(TN_ERROR_FILE, "is inconsistent: its member '%s' is %s than it claims to be",
                  member, comparison);
}

/* Reads exactly `bytes`, and throws them away if `buffer` is NULL. */
static tn_error *unpack(tni_archive *archive, zip_file_t *stream, const char *member, char *buffer,
                        int64_t bytes) {
  char discarded[512];
  int64_t most = buffer ? LONGEST_READ : (int64_t)sizeof discarded;
  for (int64_t done = 0; done < bytes;) {
    int64_t wanted = bytes - done < most ? bytes - done : most;
    int64_t got = zip_fread(stream, buffer ? buffer + done : discarded, (uint64_t)wanted);
    if (got < 0) return explain(archive, zip_file_get_error(stream), member);
    if (got == 0) return wrong_length(member, "shorter");
    done += got;
  }
  return NULL;
}

/* libzip compares the checksum only when a read finds nothing left. */
static tn_error *expect_end(tni_archive *archive, zip_file_t *stream, const char *member) {
  char extra;
  int64_t got = zip_fread(stream, &extra, 1);
  if (got < 0) return explain(archive, zip_file_get_error(stream), member);
  return got ? wrong_length(member, "longer") : NULL;
}

static tn_error *read_part(tni_archive *archive, int64_t index, int64_t offset, void *buffer,
                           int64_t bytes, bool checked) {
  const char *member = tni_archive_member(archive, index).name;
  zip_file_t *stream = zip_fopen_index(archive->zip, (uint64_t)index, 0);
  if (!stream) return explain(archive, zip_get_error(archive->zip), member);
  tn_error *error = unpack(archive, stream, member, NULL, offset);
  if (!error) error = unpack(archive, stream, member, buffer, bytes);
  if (!error && checked) error = expect_end(archive, stream, member);
  zip_fclose(stream);
  return error;
}

tn_error *tni_archive_read(tni_archive *archive, int64_t index, int64_t offset, void *buffer,
                           int64_t bytes) {
  tni_member member = tni_archive_member(archive, index);
  bool checked = offset + bytes == member.bytes && (member.has_checksum || member.compressed);
  return read_part(archive, index, offset, buffer, bytes, checked);
}

/* libzip does not tell a member's offset, but shows it by where it goes for the first byte. */
tn_error *tni_archive_offset(tni_archive *archive, int64_t index, int64_t *offset) {
  tni_member member = tni_archive_member(archive, index);
  *offset = -1;
  if (member.compressed || member.bytes == 0) return NULL;
  TNI_TRY(read_part(archive, index, 0, NULL, 1, false));
  if (archive->position != archive->last_read + 1) return NULL; /* it read ahead */
  *offset = archive->last_read;
  return *offset <= archive->raw->size - member.bytes ? NULL : wrong_length(member.name, "shorter");
}

tn_error *tni_archive_storage(tni_archive *archive, int64_t index, int64_t offset,
                              tni_encoding encoding, tni_storage **storage) {
  int64_t bytes = tni_archive_member(archive, index).bytes - offset;
  tni_storage *made;
  TNI_TRY(tni_storage_new(&tni_cpu_device, bytes, &made));
  tn_error *error = tni_archive_read(archive, index, offset, made->memory, bytes);
  if (error) {
    tni_storage_release(made);
    return error;
  }
  tni_make_native(made->memory, bytes, encoding);
  *storage = made;
  return NULL;
}
