#include "io/raw_file.h"

#include <inttypes.h>
#include <string.h>

#include "base/dtype.h"
#include "base/mapping.h"
#include "base/writer.h"

/* Below this, a mapping costs more than a copy: a page fault brings in as much. */
enum { SMALLEST_MAPPING = 1 << 16 };

tn_error *tni_raw_open(tni_raw_file *raw, const char *path) {
  *raw = (tni_raw_file){0};
  TNI_TRY(tni_reader_open(&raw->reader, path));
  raw->size = tni_reader_size(&raw->reader);
  return tni_reader_read(&raw->reader, TNI_NEXT, raw->start, TNI_START_BYTES, &raw->start_length);
}

int tni_raw_mark_bytes(const tni_raw_file *raw) {
  return memcmp(raw->start, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

const char *tni_raw_text(const tni_raw_file *raw) {
  const char *text = raw->start + tni_raw_mark_bytes(raw);
  return text + strspn(text, " \t\r\n");
}

tn_error *tni_raw_settle(tni_raw_file *raw) {
  if (raw->size >= 0) return NULL;
  TNI_TRY(tni_spool(&raw->reader, raw->start, raw->start_length));
  raw->size = tni_reader_size(&raw->reader);
  return NULL;
}

tn_error *tni_too_long(const char *what, uint64_t bytes, int limit) {
  return tni_fail(TN_ERROR_FILE, "%s claims %" PRIu64 " bytes, and the limit is %d", what, bytes,
                  limit);
}

tn_error *tni_truncated(const char *what, int64_t needed, int64_t found) {
  return tni_fail(TN_ERROR_FILE,
                  "is truncated: %s needs %" PRId64 " bytes, but the file has only %" PRId64, what,
                  needed, found);
}

tn_error *tni_raw_expect(const tni_raw_file *raw, const char *what, int64_t offset, int64_t bytes) {
  int64_t left = offset < raw->size ? raw->size - offset : 0;
  return bytes <= left ? NULL : tni_truncated(what, bytes, left);
}

tn_error *tni_raw_read(const tni_raw_file *raw, int64_t offset, void *buffer, int64_t bytes) {
  size_t got;
  TNI_TRY(tni_reader_read(&raw->reader, offset, buffer, (size_t)bytes, &got));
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
static bool can_map(const tni_raw_file *raw, int64_t offset, int64_t bytes, tni_encoding encoding) {
  return encoding.mappable && !encoding.swapped && encoding.dtype != TN_BOOL &&
         bytes >= SMALLEST_MAPPING &&
         offset % tni_element_bytes(tni_real_dtype(encoding.dtype)) == 0 &&
         offset + bytes <= tni_reader_size(&raw->reader);
}

tn_error *tni_raw_storage(const tni_raw_file *raw, int64_t offset, int64_t bytes,
                          tni_encoding encoding, tni_storage **storage) {
  TNI_TRY(tni_raw_expect(raw, "a tensor", offset, bytes));
  tni_mapping *mapping = can_map(raw, offset, bytes, encoding)
                             ? tni_map(raw->reader.descriptor, offset, (size_t)bytes)
                             : NULL;
  if (mapping) {
    tn_error *error = tni_storage_borrow(mapping->data, bytes, tni_unmap, mapping, storage);
    if (error) tni_unmap(mapping);
    return error;
  }
  tni_storage *made;
  TNI_TRY(tni_storage_new(&tni_cpu_device, bytes, &made));
  tn_error *error = tni_raw_read(raw, offset, made->memory, bytes);
  if (error) {
    tni_storage_release(made);
    return error;
  }
  tni_make_native(made->memory, bytes, encoding);
  *storage = made;
  return NULL;
}

void tni_raw_close(tni_raw_file *raw) {
  tni_reader_close(&raw->reader);
}
