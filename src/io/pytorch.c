/* The archive of a checkpoint: its records, and the storages that tensors view. */
#include "io/pytorch.h"

#include <string.h>

#include "base/memory.h"
#include "dispatch/call.h"
#include "generated/entries.h"
#include "tensor/meta.h"

enum { NO_MEMBER = -1, LONGEST_KEY = 255 };

/* One for each member of the archive. */
typedef struct stored {
  tn_dtype dtype;
  int64_t viewers;
  tni_storage
      *kept; /* for the `waiting` viewers that the file's pass number `pass` has yet to read */
  int64_t pass, waiting;
} stored;

/* One for each tensor, by its place. */
typedef struct viewer {
  int64_t member; /* NO_MEMBER on the meta device */
  bool conjugated, negated;
} viewer;

typedef struct checkpoint {
  const char *folder; /* the start of the pickle's name */
  int folder_length;
  bool swapped;
  stored *members;
  int64_t member_count;
  viewer *viewers;
  size_t viewer_count, viewer_capacity;
} checkpoint;

static int64_t find_pickle(const tni_archive *archive) {
  for (int64_t i = 0; archive && i < tni_archive_count(archive); i++) {
    const char *slash = strchr(tni_archive_member(archive, i).name, '/');
    if (slash && strcmp(slash, "/data.pkl") == 0) return i;
  }
  return NO_MEMBER;
}

static bool recognises(const tn_file *file) {
  return find_pickle(file->archive) != NO_MEMBER;
}

/* The member whose name is that of the folder, then `record`, then `key` unless that is NULL. */
static tn_error *find_record(const tn_file *file, const char *record, const tni_pickled *key,
                             int64_t *member) {
  const checkpoint *state = file->state;
  tni_text name = {0};
  tni_text_add(&name, "%.*s/%s", state->folder_length, state->folder, record);
  if (key) tni_text_add(&name, "%.*s", (int)key->count, key->bytes);
  bool whole = tni_text_is_whole(&name);
  *member = whole ? tni_archive_find(file->archive, tni_text_string(&name)) : NO_MEMBER;
  tni_text_free(&name);
  return whole ? NULL : tni_out_of_memory();
}

static tn_error *refuse_torchscript(const tn_file *file) {
  int64_t member;
  TNI_TRY(find_record(file, "constants.pkl", NULL, &member));
  if (member == NO_MEMBER) return NULL;
  return tni_fail(TN_ERROR_FILE, "is a TorchScript archive, which is a program; in PyTorch, save "
                                 "torch.jit.load(path).state_dict() instead");
}

/* Without the record, PyTorch too assumes little-endian. */
static tn_error *read_byte_order(tn_file *file, bool *swapped) {
  int64_t member;
  TNI_TRY(find_record(file, "byteorder", NULL, &member));
  char order[sizeof "little"] = "little";
  if (member != NO_MEMBER) {
    int64_t bytes = tni_archive_member(file->archive, member).bytes;
    memset(order, 0, sizeof order);
    if (bytes < (int64_t)sizeof order)
      TNI_TRY(tni_archive_read(file->archive, member, 0, order, bytes));
  }
  bool is_big = strcmp(order, "big") == 0;
  if (!is_big && strcmp(order, "little") != 0)
    return tni_fail(TN_ERROR_FILE, "is inconsistent: its byteorder is neither little nor big");
  *swapped = is_big != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
  return NULL;
}

static tn_error *read_pickle(tn_file *file, int64_t member, tni_arena *arena) {
  int64_t length = tni_archive_member(file->archive, member).bytes;
  if (length > TNI_LONGEST_PICKLE)
    return tni_fail(TN_ERROR_FILE, "its pickle is over 1 GiB; save large arrays as tensors");
  char *data = tni_arena_take(arena, (size_t)length);
  if (!data) return tni_out_of_memory();
  TNI_TRY(tni_archive_read(file->archive, member, 0, data, length));
  tni_pickled *root;
  TNI_TRY(tni_unpickle(data, (size_t)length, arena, &root));
  return tni_flatten_checkpoint(file, root);
}

static tn_error *open_checkpoint(tn_file *file) {
  checkpoint *state = file->state = tni_allocate_zeroed(1, sizeof *state);
  if (!state) return tni_out_of_memory();
  int64_t pickle = find_pickle(file->archive);
  state->folder = tni_archive_member(file->archive, pickle).name;
  state->folder_length = (int)strcspn(state->folder, "/");
  state->members = tni_allocate_zeroed((size_t)tni_archive_count(file->archive), sizeof(stored));
  if (!state->members) return tni_out_of_memory();
  state->member_count = tni_archive_count(file->archive);
  TNI_TRY(refuse_torchscript(file));
  TNI_TRY(read_byte_order(file, &state->swapped));
  tni_arena arena = {0};
  tn_error *error = read_pickle(file, pickle, &arena);
  tni_arena_free(&arena);
  return error;
}

static tn_error *find_storage(tn_file *file, const char *name, const tni_pickled_tensor *tensor,
                              int64_t *member) {
  const tni_pickled *key = tensor->key;
  if (key->count <= LONGEST_KEY && !memchr(key->bytes, 0, key->count))
    TNI_TRY(find_record(file, "data/", key, member));
  if (*member == NO_MEMBER)
    return tni_fail(TN_ERROR_FILE, "is inconsistent: the storage of '%s' is not in the archive",
                    name);
  int64_t bytes = tni_archive_member(file->archive, *member).bytes;
  if (bytes == tensor->storage_bytes) return NULL;
  return tni_fail(TN_ERROR_FILE,
                  "is inconsistent: the storage of '%s' should have %lld bytes, but has %lld", name,
                  (long long)tensor->storage_bytes, (long long)bytes);
}

/* One dtype decides how a storage's bytes are swapped, and whether they are bools. PyTorch saves an
 * empty storage under several dtypes, but no other. */
static tn_error *add_viewer(stored *storage, const char *name, const tni_pickled_tensor *tensor) {
  tn_dtype dtype = tensor->view.spec.dtype;
  if (storage->viewers++ == 0) storage->dtype = dtype;
  if (storage->dtype == dtype || tensor->storage_bytes == 0) return NULL;
  return tni_fail(TN_ERROR_FILE, "is inconsistent: '%s' views a storage of %s as %s", name,
                  tn_dtype_name(storage->dtype), tn_dtype_name(dtype));
}

tn_error *tni_list_pickled_tensor(tn_file *file, const char *name,
                                  const tni_pickled_tensor *tensor) {
  checkpoint *state = file->state;
  int64_t place = (int64_t)state->viewer_count;
  viewer added = {NO_MEMBER, tensor->conjugated, tensor->negated};
  if (tensor->key) {
    TNI_TRY(find_storage(file, name, tensor, &added.member));
    TNI_TRY(add_viewer(&state->members[added.member], name, tensor));
  }
  if (!tni_reserve(&state->viewers, &state->viewer_capacity, state->viewer_count + 1, sizeof added))
    return tni_out_of_memory();
  state->viewers[state->viewer_count++] = added;
  return tni_file_add(file, name, &tensor->view, place);
}

static tn_error *read_storage(tn_file *file, int64_t member, tni_storage **storage) {
  const checkpoint *state = file->state;
  tni_encoding encoding = {state->members[member].dtype, state->swapped,
                           file->options.mapping == TN_MAP_ALL};
  int64_t offset = -1;
  if (encoding.mappable) TNI_TRY(tni_archive_offset(file->archive, member, &offset));
  if (offset < 0) return tni_archive_storage(file->archive, member, 0, encoding, storage);
  int64_t bytes = tni_archive_member(file->archive, member).bytes;
  return tni_raw_storage(&file->raw, offset, bytes, encoding, storage);
}

static tn_error *read_view(tn_file *file, const tni_view *view, int64_t member,
                           tn_tensor **tensor) {
  stored *storage = &((checkpoint *)file->state)->members[member];
  if (!storage->kept || storage->pass != file->sharing) {
    tni_storage *read;
    TNI_TRY(read_storage(file, member, &read));
    tni_storage_release(storage->kept);
    storage->kept = read;
    storage->pass = file->sharing;
    storage->waiting = file->sharing ? storage->viewers : 1;
  }
  tn_error *error = tni_tensor_over(storage->kept, view, tensor);
  if (--storage->waiting == 0) {
    tni_storage_release(storage->kept);
    storage->kept = NULL;
  }
  return error;
}

/* Replaces `*tensor` with the result, or after a failure with NULL. */
static tn_error *apply(const tni_entry *entry, tn_tensor **tensor) {
  tn_tensor *result = NULL;
  tn_error *error =
      tni_apply(&(tni_context){0}, entry, TNI_VALUES(tn_value_tensor(*tensor)), &result);
  tn_release(*tensor);
  *tensor = result;
  return error;
}

static tn_error *read_tensor(tn_file *file, const tni_listing *listing, tn_tensor **tensor) {
  const viewer *viewer = &((checkpoint *)file->state)->viewers[listing->place];
  if (viewer->member == NO_MEMBER)
    return tni_meta_twin(tn_dict_find(file->contents, listing->name), tensor);
  TNI_TRY(read_view(file, &listing->view, viewer->member, tensor));
  if (viewer->conjugated) TNI_TRY(apply(&tni_entry_conj_physical, tensor));
  return viewer->negated ? apply(&tni_entry_neg, tensor) : NULL;
}

static void close_checkpoint(void *opened) {
  checkpoint *state = opened;
  for (int64_t i = 0; i < state->member_count; i++)
    tni_storage_release(state->members[i].kept);
  tni_free(state->members);
  tni_free(state->viewers);
  tni_free(state);
}

const tni_format tni_pytorch_format = {
    .name = "pytorch",
    .recognises = recognises,
    .open = open_checkpoint,
    .read = read_tensor,
    .close = close_checkpoint,
};
