#include "io/input.h"

#include <inttypes.h>

#include "base/dtype.h"
#include "base/mapping.h"

/* Below this, a mapping costs more than a copy: a page fault brings in as much. */
enum { SMALLEST_MAPPING = 1 << 16 };

tn_error *tni_input_open(tni_input *input, const char *path) {
  *input = (tni_input){0};
  TNI_TRY(tni_reader_open(&input->reader, path));
  return tni_reader_read(&input->reader, input->start, TNI_START_BYTES, &input->start_length);
}

tn_error *tni_input_settle(tni_input *input) {
  if (input->reader.size < 0)
    TNI_TRY(tni_reader_spool(&input->reader, input->start, input->start_length));
  input->size = input->reader.size;
  return NULL;
}

tn_error *tni_truncated(const char *what, int64_t needed, int64_t found) {
  return tni_fail(TN_ERROR_FILE,
                  "is truncated: %s needs %" PRId64 " bytes, but the file has only %" PRId64, what,
                  needed, found);
}

tn_error *tni_input_expect(const tni_input *input, const char *what, int64_t offset,
                           int64_t bytes) {
  int64_t left = offset < input->size ? input->size - offset : 0;
  return bytes <= left ? NULL : tni_truncated(what, bytes, left);
}

tn_error *tni_input_read(const tni_input *input, int64_t offset, void *buffer, int64_t bytes) {
  size_t got;
  TNI_TRY(tni_reader_read_at(&input->reader, offset, buffer, (size_t)bytes, &got));
  return got < (size_t)bytes ? tni_truncated("a part of it", bytes, (int64_t)got) : NULL;
}

void tni_make_native(char *data, int64_t bytes, tni_encoding encoding) {
  int64_t width = tni_element_bytes(tni_real_dtype(encoding.dtype));
  for (int64_t at = 0; encoding.dtype == TN_BOOL && at < bytes; at++)
    data[at] = data[at] != 0;
  for (int64_t at = 0; encoding.swapped && at + width <= bytes; at += width) {
    for (int64_t low = at, high = at + width - 1; low < high; low++, high--) {
      char byte = data[low];
      data[low] = data[high];
      data[high] = byte;
    }
  }
}

/* To touch a mapping past the end of its file is fatal, so the size is asked for again. */
static bool can_map(const tni_input *input, int64_t offset, int64_t bytes, tni_encoding encoding) {
  return encoding.mappable && !encoding.swapped && encoding.dtype != TN_BOOL &&
         bytes >= SMALLEST_MAPPING &&
         offset % tni_element_bytes(tni_real_dtype(encoding.dtype)) == 0 &&
         offset + bytes <= tni_reader_size_now(&input->reader);
}

tn_error *tni_input_storage(const tni_input *input, int64_t offset, int64_t bytes,
                            tni_encoding encoding, tni_storage **storage) {
  TNI_TRY(tni_input_expect(input, "a tensor", offset, bytes));
  tni_mapping *mapping = can_map(input, offset, bytes, encoding)
                             ? tni_map(input->reader.descriptor, offset, (size_t)bytes)
                             : NULL;
  if (mapping) {
    tn_error *error = tni_storage_borrow(mapping->data, bytes, tni_unmap, mapping, storage);
    if (error) tni_unmap(mapping);
    return error;
  }
  tni_storage *made;
  TNI_TRY(tni_storage_new(&tni_cpu_device, bytes, &made));
  tn_error *error = tni_input_read(input, offset, made->memory, bytes);
  if (error) {
    tni_storage_release(made);
    return error;
  }
  tni_make_native(made->memory, bytes, encoding);
  *storage = made;
  return NULL;
}

void tni_input_close(tni_input *input) {
  tni_reader_close(&input->reader);
}
