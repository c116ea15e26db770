/* The header keeps the order of the dictionary. The format allows no padding between tensors, so
 * their data is ordered by the largest power of two, up to a cache line, that divides their bytes:
 * then each starts on a multiple of that, and so of the size of its elements. */
#include <string.h>

#include "base/memory.h"
#include "io/json.h"
#include "io/pieces.h"
#include "io/safetensors.h"

enum { CACHE_LINE = 64 };

tn_error *tni_safetensors_check(const tn_dict *tensors) {
  if (tn_dict_find(tensors, TNI_METADATA_KEY))
    return tni_fail(TN_ERROR_VALUE, "safetensors reserves the name '" TNI_METADATA_KEY "'");
  for (int64_t i = 0; i < tn_dict_count(tensors); i++) {
    tn_dtype dtype = tn_dict_at(tensors, i)->spec.dtype;
    if (!tni_safetensors_dtypes[dtype])
      return tni_fail(TN_ERROR_DTYPE,
                      "%s: safetensors cannot hold %s; save its view_as_real, or save as .npz",
                      tn_dict_name(tensors, i), tn_dtype_name(dtype));
  }
  return NULL;
}

typedef struct plan {
  int64_t *order;   /* the tensors, as their data comes */
  int64_t *offsets; /* of each tensor */
} plan;

static tn_error *place_tensors(const tn_dict *tensors, plan placed) {
  int64_t count = 0;
  int64_t offset = 0;
  for (int64_t alignment = CACHE_LINE; alignment >= 1; alignment /= 2) {
    for (int64_t i = 0; i < tn_dict_count(tensors); i++) {
      int64_t bytes = tni_bytes_of(tn_dict_at(tensors, i));
      if (INT64_C(1) << __builtin_ctzll((uint64_t)bytes | CACHE_LINE) != alignment) continue;
      placed.order[count++] = i;
      placed.offsets[i] = offset;
      if (__builtin_add_overflow(offset, bytes, &offset))
        return tni_fail(TN_ERROR_SHAPE, "the size of the tensors together overflows");
    }
  }
  return NULL;
}

/* These three give NULL if there is no memory. */
static json_t *describe(const tn_tensor *tensor, int64_t offset) {
  json_t *shape = json_array();
  for (int32_t axis = 0; axis < tensor->spec.rank; axis++) {
    if (json_array_append_new(shape, json_integer(tensor->spec.sizes[axis])) == 0) continue;
    json_decref(shape);
    return NULL;
  }
  return json_pack("{sssos[II]}", "dtype", tni_safetensors_dtypes[tensor->spec.dtype], "shape",
                   shape, "data_offsets", (json_int_t)offset,
                   (json_int_t)offset + tni_bytes_of(tensor));
}

static json_t *make_metadata(const tn_dict *tensors) {
  json_t *metadata = json_object();
  for (int64_t i = 0; i < tn_dict_metadata_count(tensors); i++) {
    const char *key = tn_dict_metadata_key(tensors, i);
    if (json_object_set_new(metadata, key, json_string(tn_dict_metadata(tensors, key))) == 0)
      continue;
    json_decref(metadata);
    return NULL;
  }
  return metadata;
}

static json_t *make_header(const tn_dict *tensors, const int64_t *offsets) {
  json_t *header = json_object();
  bool whole = !tn_dict_metadata_count(tensors) ||
               json_object_set_new(header, TNI_METADATA_KEY, make_metadata(tensors)) == 0;
  for (int64_t i = 0; whole && i < tn_dict_count(tensors); i++)
    whole = json_object_set_new(header, tn_dict_name(tensors, i),
                                describe(tn_dict_at(tensors, i), offsets[i])) == 0;
  if (whole) return header;
  json_decref(header);
  return NULL;
}

/* Spaces bring the data to a cache line. */
static tn_error *write_header(const json_t *header, tni_writer *writer) {
  size_t length = json_dumpb(header, NULL, 0, JSON_COMPACT);
  size_t bytes = (TNI_HEADER_AT + length + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
  if (bytes - TNI_HEADER_AT > TNI_LONGEST_JSON)
    return tni_fail(TN_ERROR_VALUE, "the names and metadata take %zu bytes, and the limit is %d",
                    bytes - TNI_HEADER_AT, TNI_LONGEST_JSON);
  char *start = length ? tni_allocate(bytes) : NULL;
  if (!start) return tni_out_of_memory();
  memset(start, ' ', bytes);
  tni_put_little_endian(start, TNI_HEADER_AT, bytes - TNI_HEADER_AT);
  tn_error *error = json_dumpb(header, start + TNI_HEADER_AT, length, JSON_COMPACT) == length
                        ? tni_writer_write(writer, TNI_NEXT, start, bytes)
                        : tni_out_of_memory();
  tni_free(start);
  return error;
}

static tn_error *write_planned(const tn_dict *tensors, plan placed, tni_writer *writer) {
  TNI_TRY(place_tensors(tensors, placed));
  json_t *header = make_header(tensors, placed.offsets);
  tn_error *error = header ? write_header(header, writer) : tni_out_of_memory();
  json_decref(header);
  for (int64_t i = 0; !error && i < tn_dict_count(tensors); i++)
    error = tni_write_elements(writer, tn_dict_at(tensors, placed.order[i]));
  return error;
}

tn_error *tni_safetensors_write(const tn_dict *tensors, const tn_save_options *options,
                                tni_writer *writer) {
  (void)options;
  size_t count = (size_t)tn_dict_count(tensors);
  int64_t *numbers = tni_allocate_zeroed(2 * count, sizeof *numbers);
  if (!numbers) return tni_out_of_memory();
  tn_error *error = write_planned(tensors, (plan){numbers, numbers + count}, writer);
  tni_free(numbers);
  return error;
}
