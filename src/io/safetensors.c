#include "io/safetensors.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "io/json.h"

const char *const tni_safetensors_dtypes[TNI_DTYPE_END] = {
    [TN_BOOL] = "BOOL",   [TN_UINT8] = "U8",    [TN_INT8] = "I8",       [TN_INT16] = "I16",
    [TN_INT32] = "I32",   [TN_INT64] = "I64",   [TN_FLOAT16] = "F16",   [TN_BFLOAT16] = "BF16",
    [TN_FLOAT32] = "F32", [TN_FLOAT64] = "F64", [TN_COMPLEX64] = "C64",
};

/* What the header says of one tensor. */
typedef struct record {
  const char *name;
  const char *dtype;
  const json_t *shape;
  int64_t begin, end; /* from the end of the header */
} record;

/* No text has a zero byte, and no header is so long that the last byte of its length is another. */
static bool recognises(const tn_file *file) {
  const char *header = file->raw.start + TNI_HEADER_AT;
  return !file->archive && header[-1] == 0 && header[strspn(header, " \t\r\n")] == '{';
}

static bool is_list_of_sizes(const json_t *list) {
  for (size_t i = 0; i < json_array_size(list); i++)
    if (!json_is_integer(json_array_get(list, i)) ||
        json_integer_value(json_array_get(list, i)) < 0)
      return false;
  return json_is_array(list);
}

static tn_error *parse_record(const char *name, const json_t *fields, record *tensor) {
  const json_t *offsets = json_object_get(fields, "data_offsets");
  *tensor =
      (record){name, json_string_value(json_object_get(fields, "dtype")),
               json_object_get(fields, "shape"), json_integer_value(json_array_get(offsets, 0)),
               json_integer_value(json_array_get(offsets, 1))};
  bool placed =
      is_list_of_sizes(offsets) && json_array_size(offsets) == 2 && tensor->begin <= tensor->end;
  const char *lack = !tensor->dtype                     ? "a \"dtype\" that is a string"
                     : !is_list_of_sizes(tensor->shape) ? "a \"shape\" that is a list of sizes"
                     : !placed ? "\"data_offsets\" that are a start and an end"
                               : NULL;
  return lack ? tni_fail(TN_ERROR_FILE, "is damaged: its header does not give '%s' %s", name, lack)
              : NULL;
}

static tn_error *take_metadata(tn_dict *contents, json_t *metadata) {
  if (!json_is_object(metadata) && !json_is_null(metadata))
    return tni_fail(TN_ERROR_FILE, "is damaged: its " TNI_METADATA_KEY " is not an object");
  const char *key;
  json_t *text;
  json_object_foreach(metadata, key, text) {
    if (!json_is_string(text))
      return tni_fail(TN_ERROR_FILE, "is damaged: its metadata '%s' is not a string", key);
    tn_error *error = NULL;
    if (tn_dict_set_metadata(contents, key, json_string_value(text), &error)) return error;
  }
  return NULL;
}

static int by_offsets(const void *first, const void *second) {
  const record *a = *(const record *const *)first;
  const record *b = *(const record *const *)second;
  if (a->begin != b->begin) return a->begin < b->begin ? -1 : 1;
  if (a->end != b->end) return a->end < b->end ? -1 : 1;
  return a < b ? -1 : a > b;
}

/* The tensors must cover the `bytes` after the header exactly once. */
static tn_error *check_cover(const record **sorted, size_t count, int64_t bytes) {
  int64_t end = 0;
  for (size_t i = 0; i < count; i++) {
    if (sorted[i]->begin < end)
      return tni_fail(TN_ERROR_FILE, "is inconsistent: '%s' overlaps '%s'", sorted[i]->name,
                      sorted[i - 1]->name);
    if (sorted[i]->begin > end)
      return tni_fail(TN_ERROR_FILE,
                      "is inconsistent: the %" PRId64 " bytes before '%s' belong to no tensor",
                      sorted[i]->begin - end, sorted[i]->name);
    end = sorted[i]->end;
  }
  if (end > bytes) return tni_truncated("the data after its header", end, bytes);
  if (end == bytes) return NULL;
  return tni_fail(TN_ERROR_FILE,
                  "is inconsistent: it goes on for %" PRId64 " bytes after its last tensor",
                  bytes - end);
}

static tn_error *check_offsets(const record *records, size_t count, int64_t bytes) {
  const record **sorted = tni_allocate_zeroed(count, sizeof *sorted);
  if (!sorted) return tni_out_of_memory();
  for (size_t i = 0; i < count; i++)
    sorted[i] = &records[i];
  qsort(sorted, count, sizeof *sorted, by_offsets);
  tn_error *error = check_cover(sorted, count, bytes);
  tni_free(sorted);
  return error;
}

static tn_error *find_spec(const record *tensor, tni_spec *spec) {
  for (int dtype = TN_BOOL; dtype < TNI_DTYPE_END; dtype++)
    if (tni_safetensors_dtypes[dtype] && strcmp(tensor->dtype, tni_safetensors_dtypes[dtype]) == 0)
      spec->dtype = (tn_dtype)dtype;
  if (!spec->dtype)
    return tni_fail(TN_ERROR_FILE, "its tensor '%s' has the dtype %s, which Tenon lacks",
                    tensor->name, tensor->dtype);
  size_t rank = json_array_size(tensor->shape);
  if (rank > TN_MAX_RANK)
    return tni_fail(TN_ERROR_FILE, "its tensor '%s' has %zu axes, and the most is %d", tensor->name,
                    rank, TN_MAX_RANK);
  for (size_t axis = 0; axis < rank; axis++)
    tni_spec_push(spec, json_integer_value(json_array_get(tensor->shape, axis)), 0);
  return NULL;
}

static tn_error *list_tensor(tn_file *file, const record *tensor, int64_t data_at) {
  tni_view view = {0};
  tn_error *refusal = find_spec(tensor, &view.spec);
  if (refusal) return tni_file_refuse(file, tensor->name, refusal);
  int64_t bytes;
  if (!tni_lay_out(&view, false, &bytes))
    return tni_fail(TN_ERROR_FILE, "is inconsistent: the size of '%s', %s, overflows", tensor->name,
                    tni_spec_phrase(&view.spec).text);
  if (bytes != tensor->end - tensor->begin)
    return tni_fail(
        TN_ERROR_FILE, "is inconsistent: '%s' is %s, of %" PRId64 " bytes, but is given %" PRId64,
        tensor->name, tni_spec_phrase(&view.spec).text, bytes, tensor->end - tensor->begin);
  return tni_file_add(file, tensor->name, &view, data_at + tensor->begin);
}

/* The tensors keep the order of the header, which need not be that of their data. */
static tn_error *take_header(tn_file *file, json_t *header, int64_t data_at, record *records) {
  size_t count = 0;
  const char *name;
  json_t *fields;
  json_object_foreach(header, name, fields) {
    TNI_TRY(strcmp(name, TNI_METADATA_KEY) == 0 ? take_metadata(file->contents, fields)
                                                : parse_record(name, fields, &records[count++]));
  }
  TNI_TRY(check_offsets(records, count, file->raw.size - data_at));
  for (size_t i = 0; i < count; i++)
    TNI_TRY(list_tensor(file, &records[i], data_at));
  return NULL;
}

static tn_error *list_tensors(tn_file *file) {
  uint64_t length = tni_little_endian(file->raw.start, TNI_HEADER_AT);
  json_t *header;
  TNI_TRY(tni_read_json(&file->raw, "its header", TNI_HEADER_AT, length, &header));
  record *records = tni_allocate_zeroed(json_object_size(header), sizeof *records);
  tn_error *error = records ? take_header(file, header, TNI_HEADER_AT + (int64_t)length, records)
                            : tni_out_of_memory();
  tni_free(records);
  json_decref(header);
  return error;
}

static tn_error *read_tensor(tn_file *file, const tni_listing *listing, tn_tensor **tensor) {
  const tni_spec *spec = &listing->view.spec;
  tni_encoding encoding = {.dtype = spec->dtype,
                           .mappable = file->options.mapping != TN_MAP_NOTHING};
  int64_t bytes = tni_spec_numel(spec) * tni_element_bytes(spec->dtype);
  tni_storage *storage;
  TNI_TRY(tni_raw_storage(&file->raw, listing->place, bytes, encoding, &storage));
  return tni_tensor_taking(storage, &listing->view, tensor);
}

const tni_format tni_safetensors_format = {
    .name = "safetensors",
    .recognises = recognises,
    .open = list_tensors,
    .read = read_tensor,
    .check = tni_safetensors_check,
    .write = tni_safetensors_write,
    .holds_metadata = true,
};
