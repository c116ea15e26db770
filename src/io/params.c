#include "io/params.h"

#include <inttypes.h>
#include <string.h>

#include "base/left_out.h"
#include "base/memory.h"
#include "base/utf8.h"
#include "dispatch/call.h"
#include "generated/entries.h"

enum { MOST_INDICES = 2, LONGEST_NAME = 1 << 16, CONTEXT_BYTES = 8, SMALLEST_ARRAY = 4 };

const tni_params_dtype tni_params_dtypes[TNI_PARAMS_DTYPES] = {
    {"float32", 4, TN_FLOAT32},   {"float64", 8, TN_FLOAT64}, {"float16", 2, TN_FLOAT16},
    {"uint8", 1, TN_UINT8},       {"int32", 4, TN_INT32},     {"int8", 1, TN_INT8},
    {"int64", 8, TN_INT64},       {"bool", 1, TN_BOOL},       {"int16", 2, TN_INT16},
    {"uint16", 2, TN_NO_DTYPE},   {"uint32", 4, TN_NO_DTYPE}, {"uint64", 8, TN_NO_DTYPE},
    {"bfloat16", 2, TN_BFLOAT16},
};

typedef struct cursor {
  const tni_raw_file *raw;
  int64_t at;
  tni_phrase what; /* is being read */
} cursor;

/* The elements of an array, or the stored values or indices of a sparse one. */
typedef struct block {
  tni_view view;
  tni_params_dtype type;
  int64_t offset, bytes;
} block;

typedef struct array {
  bool is_blank; /* it was saved before it had a shape */
  int64_t storage;
  tni_spec spec;
  block blocks[1 + MOST_INDICES];
} array;

static void turn_to(cursor *cursor, const char *what, int64_t index, int64_t count) {
  tni_text text = tni_text_in(cursor->what.text, sizeof cursor->what.text);
  tni_text_add(&text, "%s", what);
  if (count) tni_text_add(&text, " %" PRId64 " of %" PRId64, index + 1, count);
}

static tn_error *skip(cursor *cursor, int64_t bytes) {
  TNI_TRY(tni_raw_expect(cursor->raw, cursor->what.text, cursor->at, bytes));
  cursor->at += bytes;
  return NULL;
}

/* One of 4 bytes is unsigned. */
static tn_error *take_number(cursor *cursor, int bytes, int64_t *number) {
  char data[sizeof *number];
  TNI_TRY(skip(cursor, bytes));
  TNI_TRY(tni_raw_read(cursor->raw, cursor->at - bytes, data, bytes));
  *number = (int64_t)tni_little_endian(data, bytes);
  return NULL;
}

static tn_error *damaged(const cursor *cursor, const char *field, int64_t number) {
  return tni_fail(TN_ERROR_FILE, "is damaged: %s claims %" PRId64 " as its %s", cursor->what.text,
                  number, field);
}

/* A size of -1, which is not known, makes `*is_known` false. */
static tn_error *take_sizes(cursor *cursor, int64_t rank, int width, tni_spec *spec,
                            bool *is_known) {
  if (rank > TN_MAX_RANK)
    return tni_fail(TN_ERROR_FILE, "is damaged, or %s has %" PRId64 " axes, and the limit is %d",
                    cursor->what.text, rank, TN_MAX_RANK);
  for (int64_t size = 0; rank-- > 0; tni_spec_push(spec, size, 0)) {
    TNI_TRY(take_number(cursor, width, &size));
    if (size == -1 && is_known)
      *is_known = false;
    else if (size < 0)
      return damaged(cursor, "size", size);
  }
  return NULL;
}

static tn_error *take_shape(cursor *cursor, tni_spec *spec, bool *is_known) {
  int64_t rank = 0;
  TNI_TRY(take_number(cursor, 4, &rank));
  if (rank != UINT32_MAX || !is_known) return take_sizes(cursor, rank, 8, spec, is_known);
  *is_known = false;
  return NULL;
}

static tn_error *take_dtype(cursor *cursor, block *block) {
  int64_t flag = 0;
  TNI_TRY(take_number(cursor, 4, &flag));
  if (flag >= TNI_PARAMS_DTYPES) return damaged(cursor, "dtype", flag);
  block->type = tni_params_dtypes[flag];
  return NULL;
}

static tn_error *take_elements(cursor *cursor, block *block) {
  block->view.spec.dtype = TN_UINT8;
  if (!tni_lay_out(&block->view, false, &block->bytes) ||
      __builtin_mul_overflow(block->bytes, block->type.bytes, &block->bytes))
    return tni_fail(TN_ERROR_FILE, "is damaged: the size of %s overflows", cursor->what.text);
  block->view.spec.dtype = block->type.dtype;
  block->offset = cursor->at;
  return skip(cursor, block->bytes);
}

static tn_error *take_header(cursor *cursor, array *array) {
  int64_t mark = 0;
  bool is_known = true;
  TNI_TRY(take_number(cursor, 4, &mark));
  if (mark == TNI_PARAMS_STORAGE_TYPES || mark == TNI_PARAMS_NUMPY_SHAPES)
    TNI_TRY(take_number(cursor, 4, &array->storage));
  if (array->storage == UINT32_MAX) array->storage = TNI_PARAMS_DENSE; /* that of a blank one */
  if (array->storage > TNI_PARAMS_CSR) return damaged(cursor, "storage type", array->storage);
  if (array->storage) TNI_TRY(take_shape(cursor, &array->blocks[0].view.spec, NULL));
  TNI_TRY(mark >= TNI_PARAMS_WIDE_SIZES && mark <= TNI_PARAMS_NUMPY_SHAPES
              ? take_shape(cursor, &array->spec, &is_known)
              : take_sizes(cursor, mark, 4, &array->spec, NULL));
  if (!array->storage) array->blocks[0].view.spec = array->spec;
  array->is_blank = !is_known || (!array->spec.rank && mark != TNI_PARAMS_NUMPY_SHAPES);
  return NULL;
}

/* The number of a storage type is also how many blocks of indices it has. */
static tn_error *take_array(cursor *cursor, array *array) {
  *array = (struct array){0};
  TNI_TRY(take_header(cursor, array));
  if (array->is_blank) return NULL;
  TNI_TRY(skip(cursor, CONTEXT_BYTES));
  for (int64_t i = 0; i <= array->storage; i++) {
    TNI_TRY(take_dtype(cursor, &array->blocks[i]));
    if (i) TNI_TRY(take_shape(cursor, &array->blocks[i].view.spec, NULL));
  }
  for (int64_t i = 0; i <= array->storage; i++)
    TNI_TRY(take_elements(cursor, &array->blocks[i]));
  array->spec.dtype = array->blocks[0].type.dtype;
  return NULL;
}

static bool is_name(const char *text, int64_t length) {
  for (const char *end = text + length; text < end;) {
    int32_t character = tni_next_character(&text, end);
    if (!character || character == TNI_NOT_UTF8) return false;
  }
  return true;
}

/* The caller frees `*name`, even after a failure. */
static tn_error *take_name(cursor *cursor, char **name) {
  int64_t length = 0;
  TNI_TRY(take_number(cursor, 8, &length));
  if ((uint64_t)length > LONGEST_NAME)
    return tni_too_long(cursor->what.text, (uint64_t)length, LONGEST_NAME);
  TNI_TRY(skip(cursor, length));
  if (!(*name = tni_allocate_zeroed((size_t)length + 1, 1))) return tni_out_of_memory();
  TNI_TRY(tni_raw_read(cursor->raw, cursor->at - length, *name, length));
  if (is_name(*name, length)) return NULL;
  return tni_fail(TN_ERROR_FILE, "is damaged: %s is not UTF-8 text", cursor->what.text);
}

static tn_error *refusal_of(const array *array, const char *name) {
  if (array->is_blank)
    return tni_fail(TN_ERROR_FILE, "'%s' was saved before it had a shape or elements", name);
  for (int64_t i = 0; i <= array->storage; i++)
    if (!array->blocks[i].type.dtype)
      return tni_fail(TN_ERROR_FILE, "'%s' has the dtype %s, which Tenon lacks", name,
                      array->blocks[i].type.name);
  return NULL;
}

static tn_error *list_array(tn_file *file, cursor *cursor, const char *name) {
  int64_t place = cursor->at;
  array array;
  TNI_TRY(take_array(cursor, &array));
  tn_error *refusal = refusal_of(&array, name);
  if (refusal) return tni_file_refuse(file, name, refusal);
  tni_view view = {.spec = array.spec};
  if (!tni_lay_out(&view, false, &(int64_t){0}))
    return tni_fail(TN_ERROR_FILE, "is damaged: the size of '%s' overflows", name);
  return tni_file_add(file, name, &view, place);
}

static tni_phrase name_of_position(int64_t position) {
  tni_phrase name;
  tni_text text = tni_text_in(name.text, sizeof name.text);
  tni_text_add(&text, "%" PRId64, position);
  return name;
}

json_t *tni_list_structure(int64_t count) {
  json_t *list = json_array();
  for (int64_t i = 0; list && i < count; i++) {
    if (!json_array_append_new(list, json_pack("{ss}", "tensor", name_of_position(i).text)))
      continue;
    json_decref(list);
    list = NULL;
  }
  return json_pack("{si so}", "version", 1, "value", list);
}

static tn_error *mark_as_list(tn_file *file, int64_t count) {
  json_t *structure = tni_list_structure(count);
  tni_text text = {0};
  tn_error *error = NULL;
  if (structure && tni_text_add_json(&text, structure, JSON_COMPACT))
    tn_dict_set_metadata(file->contents, TN_STRUCTURE_KEY, text.data, &error);
  else
    error = tni_out_of_memory();
  tni_text_free(&text);
  json_decref(structure);
  return error;
}

/* Leaves `cursor` at the first name, or at the end. */
static tn_error *pass_arrays(cursor *cursor, int64_t count, bool *are_named) {
  if ((uint64_t)count > (uint64_t)cursor->raw->size / SMALLEST_ARRAY)
    return tni_fail(TN_ERROR_FILE,
                    "is truncated or damaged: it claims %" PRIu64 " arrays, but has only %" PRId64
                    " bytes",
                    (uint64_t)count, cursor->raw->size);
  for (int64_t i = 0; i < count; i++) {
    array array;
    turn_to(cursor, "array", i, count);
    TNI_TRY(take_array(cursor, &array));
  }
  int64_t names = 0;
  turn_to(cursor, "the count of names", 0, 0);
  TNI_TRY(take_number(cursor, 8, &names));
  *are_named = names != 0;
  if (!names || names == count) return NULL;
  return tni_fail(TN_ERROR_FILE,
                  "is inconsistent: it has %" PRId64 " arrays, but %" PRIu64 " names", count,
                  (uint64_t)names);
}

/* The names come last, so the arrays are passed over once to find them. */
static tn_error *list_arrays(tn_file *file) {
  cursor arrays = {&file->raw, .what = {"its start"}};
  int64_t count = 0;
  TNI_TRY(skip(&arrays, TNI_PARAMS_START_BYTES));
  TNI_TRY(take_number(&arrays, 8, &count));
  cursor names = arrays;
  bool are_named = false;
  TNI_TRY(pass_arrays(&names, count, &are_named));
  for (int64_t i = 0; i < count; i++) {
    char *name = NULL;
    turn_to(&names, "name", i, count);
    tn_error *error = are_named ? take_name(&names, &name) : NULL;
    if (!error) error = list_array(file, &arrays, name ? name : name_of_position(i).text);
    tni_free(name);
    TNI_TRY(error);
  }
  if (names.at < file->raw.size)
    return tni_fail(TN_ERROR_FILE,
                    "is inconsistent: it goes on for %" PRId64 " bytes after its end",
                    file->raw.size - names.at);
  return count && !are_named && !file->skipped.count ? mark_as_list(file, count) : NULL;
}

static tn_error *read_block(const tn_file *file, const block *block, tn_tensor **tensor) {
  tni_encoding encoding = {block->type.dtype, .mappable = file->options.mapping == TN_MAP_ALL};
  tni_storage *storage = NULL;
  TNI_TRY(tni_raw_storage(&file->raw, block->offset, block->bytes, encoding, &storage));
  return tni_tensor_taking(storage, &block->view, tensor);
}

/* The entries check the indices. A CSR matrix that was never written to has no offsets. */
static tn_error *assemble(const array *array, tn_tensor *const *parts, tn_tensor **tensor) {
  tn_value values = tn_value_tensor(parts[0]);
  tn_value sizes = tn_value_ints(array->spec.sizes, array->spec.rank);
  tni_context context = {0};
  if (array->storage == TNI_PARAMS_ROW_SPARSE)
    return tni_apply(&context, TNI_IF_KEPT(row_sparse_tensor),
                     TNI_VALUES(tn_value_tensor(parts[1]), values, sizes), tensor);
  tn_tensor *zeros = NULL;
  if (!array->blocks[0].bytes && !array->blocks[1].bytes && array->spec.rank == 2 &&
      array->spec.sizes[0] < INT64_MAX)
    TNI_TRY(tni_apply(&context, &tni_entry_new_zeros,
                      TNI_VALUES(tn_value_tensor(parts[1]), tn_value_int(array->spec.sizes[0] + 1)),
                      &zeros));
  tn_error *error = tni_apply(&context, TNI_IF_KEPT(sparse_csr_tensor),
                              TNI_VALUES(tn_value_tensor(zeros ? zeros : parts[1]),
                                         tn_value_tensor(parts[2]), values, sizes),
                              tensor);
  tn_release(zeros);
  return error;
}

static tn_error *read_sparse(const tn_file *file, const array *array, const char *name,
                             tn_tensor **tensor) {
  tn_tensor *parts[1 + MOST_INDICES] = {0};
  tn_error *error = NULL;
  for (int64_t i = 0; !error && i <= array->storage; i++)
    error = read_block(file, &array->blocks[i], &parts[i]);
  tn_error *flaw = error ? NULL : assemble(array, parts, tensor);
  for (int64_t i = 0; i <= array->storage; i++)
    tn_release(parts[i]);
  if (!flaw || tn_error_status(flaw) == TN_ERROR_MEMORY) return flaw ? flaw : error;
  error = tni_fail(TN_ERROR_FILE, "is damaged: '%s' is no valid sparse array: %s", name,
                   tn_error_message(flaw));
  tn_error_release(flaw);
  return error;
}

static tn_error *read_array(tn_file *file, const tni_listing *listing, tn_tensor **tensor) {
  cursor cursor = {&file->raw, listing->place, {"an array"}};
  array array;
  TNI_TRY(take_array(&cursor, &array));
  TNI_TRY(refusal_of(&array, listing->name));
  return array.storage ? read_sparse(file, &array, listing->name, tensor)
                       : read_block(file, &array.blocks[0], tensor);
}

/* As far as it goes, so that a file that is cut short is called so. */
static bool recognises(const tn_file *file) {
  char start[TNI_PARAMS_START_BYTES] = {0};
  tni_put_little_endian(start, 8, TNI_PARAMS_MARK);
  size_t length = file->raw.start_length < sizeof start ? file->raw.start_length : sizeof start;
  return length && memcmp(file->raw.start, start, length) == 0;
}

const tni_format tni_params_format = {
    .name = "params",
    .recognises = recognises,
    .open = list_arrays,
    .read = read_array,
    .check = tni_check_params,
    .write = tni_write_params,
    .holds_metadata = true, /* but only the structure of a list */
    .holds_sparse = true,
};
