/* NumPy's .npz format: a zip archive with a member NAME.npy for each array. */
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "io/archive_writer.h"
#include "io/npy.h"
#include "io/pieces.h"

#define ENDING ".npy"

enum { ENDING_BYTES = sizeof ENDING - 1, LONGEST_NAME = UINT16_MAX - ENDING_BYTES };

/* In any letter case. */
static bool ends_with(const char *name, const char *ending) {
  size_t length = strlen(name);
  return length >= strlen(ending) && strcasecmp(name + length - strlen(ending), ending) == 0;
}

/* The place of a member that is no array counts down from -1. */
static int64_t flip(int64_t place) {
  return -1 - place;
}

static bool recognises(const tn_file *file) {
  if (!file->archive) return false;
  int64_t count = tni_archive_count(file->archive);
  for (int64_t index = 0; index < count; index++)
    if (ends_with(tni_archive_member(file->archive, index).name, ENDING)) return true;
  return count == 0;
}

/* What the archiver of macOS adds beside each file. */
static bool is_attribute(const char *name) {
  return strncmp(name, "__MACOSX/", strlen("__MACOSX/")) == 0 && strstr(name, "/._");
}

/* As NumPy does, this goes by the contents, and gives the bytes of what is no array. */
static tn_error *list_unmarked(tn_file *file, tni_npy_file npy, tni_member member) {
  char start[TNI_NPY_MAGIC_BYTES] = {0};
  if (member.bytes >= TNI_NPY_MAGIC_BYTES)
    TNI_TRY(tni_archive_read(npy.archive, npy.member, 0, start, sizeof start));
  if (memcmp(start, TNI_NPY_MAGIC, sizeof start) == 0) return tni_npy_list(npy, file, member.name);
  tni_view view = {.spec = {.dtype = TN_UINT8, .rank = 1, .sizes = {member.bytes}}, .strides = {1}};
  return tni_file_add(file, member.name, &view, flip(npy.member));
}

static tn_error *list_member(tn_file *file, int64_t index) {
  tni_npy_file npy = {.archive = file->archive, .member = index};
  tni_member member = tni_archive_member(file->archive, index);
  if (ends_with(member.name, "/") || is_attribute(member.name)) return NULL;
  if (!ends_with(member.name, ENDING)) return list_unmarked(file, npy, member);
  char *name = tni_copy_text(member.name);
  if (!name) return tni_out_of_memory();
  name[strlen(name) - ENDING_BYTES] = '\0';
  tn_error *error = tni_npy_list(npy, file, name);
  tni_free(name);
  return error;
}

static tn_error *list_members(tn_file *file) {
  for (int64_t index = 0; index < tni_archive_count(file->archive); index++)
    TNI_TRY(list_member(file, index));
  return NULL;
}

/* Nothing is mapped: NumPy does not align members, and their checksums would go unread. */
static tn_error *read_member(tn_file *file, const tni_listing *listing, tn_tensor **tensor) {
  if (listing->place >= 0)
    return tni_npy_read((tni_npy_file){.archive = file->archive, .member = listing->place}, false,
                        tensor);
  tni_storage *storage;
  TNI_TRY(tni_archive_storage(file->archive, flip(listing->place), 0,
                              (tni_encoding){.dtype = TN_UINT8}, &storage));
  return tni_tensor_taking(storage, &listing->view, tensor);
}

static tn_error *check(const tn_dict *tensors) {
  for (int64_t i = 0; i < tn_dict_count(tensors); i++) {
    const char *name = tn_dict_name(tensors, i);
    if (strlen(name) > LONGEST_NAME)
      return tni_fail(TN_ERROR_VALUE,
                      "a name in a .npz file has at most %d bytes, unlike '%.40s...'", LONGEST_NAME,
                      name);
    if (is_attribute(name))
      return tni_fail(TN_ERROR_VALUE, "the name '%s' is reserved in a zip archive", name);
    tni_npy_start start;
    tn_error *error = tni_npy_print_start(&tn_dict_at(tensors, i)->spec, &start);
    if (error) return tni_error_about(name, error);
  }
  return NULL;
}

/* A member that is being written. */
typedef struct feed {
  tni_npy_start start;
  bool started;
  tni_pieces pieces;
} feed;

static tn_error *next_part(void *context, const char **data, size_t *bytes) {
  feed *member = context;
  if (member->started) return tni_next_piece(&member->pieces, data, bytes);
  member->started = true;
  *data = member->start.bytes;
  *bytes = member->start.length;
  return NULL;
}

static tn_error *add_array(tni_archive_writer *archive, const char *name, feed *member) {
  const tn_tensor *tensor = member->pieces.tensor;
  TNI_TRY(tni_npy_print_start(&tensor->spec, &member->start));
  uint64_t bytes = member->start.length + (uint64_t)tni_bytes_of(tensor);
  tni_text full = {0};
  tni_text_add(&full, "%s" ENDING, name);
  tn_error *error = tni_text_is_whole(&full)
                        ? tni_archive_add(archive, full.data, bytes, next_part, member)
                        : tni_out_of_memory();
  tni_text_free(&full);
  return error;
}

static tn_error *write_arrays(const tn_dict *tensors, const tn_save_options *options,
                              tni_writer *writer) {
  int64_t count = tn_dict_count(tensors);
  feed *members = tni_allocate_zeroed((size_t)count, sizeof *members);
  if (!members) return tni_out_of_memory();
  tni_archive_writer *archive = NULL;
  tn_error *error = tni_archive_begin(writer, options->compress, &archive);
  for (int64_t i = 0; !error && i < count; i++) {
    members[i].pieces.tensor = tn_dict_at(tensors, i);
    error = add_array(archive, tn_dict_name(tensors, i), &members[i]);
  }
  error = tni_archive_end(archive, error);
  for (int64_t i = 0; i < count; i++)
    tn_release(members[i].pieces.piece);
  tni_free(members);
  return error;
}

const tni_format tni_npz_format = {
    .name = "npz",
    .recognises = recognises,
    .open = list_members,
    .read = read_member,
    .check = check,
    .write = write_arrays,
    .compresses = true,
};
