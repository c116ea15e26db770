/* NumPy's .npy format: a magic string, a version, the length of the header, the header, and the
 * elements. */
#include <inttypes.h>
#include <string.h>
#include <tenon/files.h>

#include "base/file.h"
#include "base/memory.h"
#include "cpu/copy.h"
#include "io/npy_header.h"
#include "tensor/scope.h"

#define MAGIC "\x93NUMPY"

enum {
  MAGIC_BYTES = sizeof MAGIC - 1,
  LENGTH_AT = MAGIC_BYTES + 2, /* after the major and minor version */
  LONGEST_HEADER = 1 << 20,
  ALIGNMENT = 64 /* of the elements, in a file that is written */
};

static tn_error *truncated(const char *part, int64_t needed, int64_t found) {
  return tni_fail(TN_ERROR_FILE,
                  "is truncated: %s needs %" PRId64 " bytes, but the file has only %" PRId64, part,
                  needed, found);
}

/* Says what a file is instead, by its first bytes. */
static tn_error *refuse_format(const char *start, size_t length) {
  static const struct {
    const char *start;
    const char *what;
  } formats[] = {
      {"version ", "a Git LFS pointer in place of the data; fetch that with 'git lfs pull'"},
      {"PK\3\4", "a zip archive, such as a .npz file or a checkpoint, and not a .npy file"},
      {"\x1f\x8b", "compressed with gzip; unpack it first"},
      {"\x80", "a Python pickle, which Tenon never loads; write the array with numpy.save"},
  };
  if (length == 0) return tni_fail(TN_ERROR_FILE, "is empty");
  for (size_t i = 0; i < TNI_COUNT_OF(formats); i++)
    if (strncmp(start, formats[i].start, strlen(formats[i].start)) == 0)
      return tni_fail(TN_ERROR_FILE, "is %s", formats[i].what);
  return tni_fail(TN_ERROR_FILE, "is not a .npy file: it does not start with \\x93NUMPY");
}

static tn_error *read_header_length(tni_reader *reader, size_t *length) {
  unsigned char start[LENGTH_AT + 4] = {0};
  size_t got;
  TNI_TRY(tni_reader_read(reader, start, LENGTH_AT, &got));
  if (got == 0 || memcmp(start, MAGIC, got < MAGIC_BYTES ? got : MAGIC_BYTES) != 0)
    return refuse_format((const char *)start, got);
  if (got < LENGTH_AT) return truncated("its start", LENGTH_AT, (int64_t)got);
  int major = start[MAGIC_BYTES];
  int minor = start[MAGIC_BYTES + 1];
  if (major < 1 || major > 3 || minor != 0)
    return tni_fail(TN_ERROR_FILE, "has version %d.%d of the .npy format, not 1.0, 2.0 or 3.0",
                    major, minor);
  size_t bytes = major == 1 ? 2 : 4;
  TNI_TRY(tni_reader_read(reader, start + LENGTH_AT, bytes, &got));
  if (got < bytes) return truncated("its start", LENGTH_AT + bytes, LENGTH_AT + got);
  *length = 0;
  for (size_t i = 0; i < bytes; i++)
    *length |= (size_t)start[LENGTH_AT + i] << 8 * i;
  if (*length <= LONGEST_HEADER) return NULL;
  return tni_fail(TN_ERROR_FILE, "its header claims %zu bytes, and the limit is %d", *length,
                  LONGEST_HEADER);
}

static tn_error *read_header(tni_reader *reader, tni_npy_header *header) {
  size_t length = 0;
  TNI_TRY(read_header_length(reader, &length));
  char *text;
  size_t got;
  tn_error *error = tni_reader_gather(reader, length, &text, &got);
  if (!error && got < length) error = truncated("its header", (int64_t)length, (int64_t)got);
  if (!error) error = tni_npy_parse_header(text, header);
  tni_free(text);
  return error;
}

/* Empty axes aside, the sizes must multiply without overflow, since strides are their products. */
static tn_error *measure(const tni_npy_header *header, int64_t *strides, int64_t *bytes) {
  const tni_spec *spec = &header->spec;
  int64_t element = tni_element_bytes(spec->dtype);
  bool empty = false;
  *bytes = element;
  for (int32_t i = 0; i < spec->rank; i++) {
    int32_t axis = header->fortran_order ? i : spec->rank - 1 - i;
    strides[axis] = *bytes / element;
    empty |= spec->sizes[axis] == 0;
    if (spec->sizes[axis] && __builtin_mul_overflow(*bytes, spec->sizes[axis], bytes))
      return tni_fail(TN_ERROR_FILE, "its header is damaged: the size of %s overflows",
                      tni_spec_phrase(spec).text);
  }
  if (empty) *bytes = 0;
  return NULL;
}

/* A tensor is made only once its bytes are known to exist, which for a pipe means reading them. */
static tn_error *read_elements(tni_reader *reader, const tni_npy_header *header,
                               tn_tensor **tensor) {
  int64_t strides[TN_MAX_RANK];
  int64_t bytes;
  TNI_TRY(measure(header, strides, &bytes));
  char *gathered = NULL;
  size_t got = (size_t)reader->left;
  tn_error *error =
      reader->left < 0 ? tni_reader_gather(reader, (size_t)bytes, &gathered, &got) : NULL;
  if (!error && got >= (size_t)bytes)
    error = tni_tensor_new(&tni_cpu_device, &header->spec, strides, tensor);
  if (*tensor && bytes && gathered)
    memcpy(tni_data(*tensor), gathered, (size_t)bytes);
  else if (*tensor && bytes)
    error = tni_reader_read(reader, tni_data(*tensor), (size_t)bytes, &got);
  tni_free(gathered);
  if (error || got >= (size_t)bytes) return error;
  return truncated(tni_spec_phrase(&header->spec).text, bytes, (int64_t)got);
}

static tn_error *expect_end(tni_reader *reader, const tni_spec *spec) {
  char next[MAGIC_BYTES];
  size_t got;
  TNI_TRY(tni_reader_read(reader, next, sizeof next, &got));
  if (got == 0) return NULL;
  if (got == MAGIC_BYTES && memcmp(next, MAGIC, MAGIC_BYTES) == 0)
    return tni_fail(TN_ERROR_FILE, "holds several arrays; save each in a file of its own");
  return tni_fail(TN_ERROR_FILE, "is inconsistent: it goes on after the %s that its header gives",
                  tni_spec_phrase(spec).text);
}

/* Puts bytes in this processor's order, and makes every bool 0 or 1, as kernels assume. */
static void make_native(tn_tensor *tensor, bool swapped) {
  tn_dtype dtype = tensor->spec.dtype;
  int64_t width = tni_element_bytes(tni_real_dtype(dtype));
  int64_t bytes = tensor->numel * tni_element_bytes(dtype);
  char *data = tensor->storage->memory;
  for (int64_t at = 0; dtype == TN_BOOL && at < bytes; at++)
    data[at] = data[at] != 0;
  for (int64_t at = 0; swapped && at < bytes; at += width) {
    for (int64_t low = at, high = at + width - 1; low < high; low++, high--) {
      char byte = data[low];
      data[low] = data[high];
      data[high] = byte;
    }
  }
}

static tn_error *load(const char *path, tn_tensor **tensor) {
  tni_reader reader;
  TNI_TRY(tni_reader_open(&reader, path));
  tni_npy_header header;
  tn_error *error = read_header(&reader, &header);
  if (!error) error = read_elements(&reader, &header, tensor);
  if (!error) error = expect_end(&reader, &header.spec);
  if (!error && *tensor) make_native(*tensor, header.swapped);
  tni_reader_close(&reader);
  return error;
}

static tn_error *check_path(const char *function, const char *path) {
  if (path && *path) return NULL;
  return tni_fail(TN_ERROR_ARGUMENT, "%s: path is %s", function, path ? "empty" : "NULL");
}

tn_tensor *tn_load_npy(const char *path) {
  tn_tensor *tensor = NULL;
  tn_error *error = check_path("load_npy", path);
  if (!error && (error = load(path, &tensor))) {
    tn_release(tensor);
    return tni_deliver(NULL, tni_error_about(path, error));
  }
  return tni_deliver(tensor, error);
}

/* All that comes before the elements, in version 1.0. */
static tn_error *print_start(const tni_spec *spec, tni_text *text) {
  tni_text_add(text, "%s\1%c%c%c", MAGIC, 0, 0, 0);
  size_t header_at = text->length;
  TNI_TRY(tni_npy_print_header(spec, text));
  tni_text_add(text, "%*s\n", (int)(ALIGNMENT - 1 - text->length % ALIGNMENT), "");
  text->data[LENGTH_AT] = (char)((text->length - header_at) & 0xff);
  text->data[LENGTH_AT + 1] = (char)((text->length - header_at) >> 8);
  return NULL;
}

static tn_error *write_file(const char *path, const tni_text *start, const tn_tensor *dense) {
  tni_writer writer;
  TNI_TRY(tni_writer_open(&writer, path));
  size_t bytes = (size_t)(dense->numel * tni_element_bytes(dense->spec.dtype));
  tn_error *error = tni_writer_write(&writer, start->data, start->length);
  if (!error && bytes) error = tni_writer_write(&writer, tni_data(dense), bytes);
  return tni_writer_close(&writer, error);
}

static tn_error *save(const tn_tensor *tensor, const char *path) {
  if (tni_device_of(tensor) != &tni_cpu_device)
    return tni_fail(TN_ERROR_DEVICE, "only a tensor on the cpu can be saved, and this is on %s",
                    tni_device_of(tensor)->name);
  char room[512]; /* enough for the most axes, of 19 digits each */
  tni_text start = tni_text_in(room, sizeof room);
  TNI_TRY(print_start(&tensor->spec, &start));
  tn_tensor *dense;
  TNI_TRY(tni_contiguous_as(tensor, tensor->spec.dtype, &dense));
  tn_error *error = write_file(path, &start, dense);
  tn_release(dense);
  return error;
}

tn_status tn_save_npy(const tn_tensor *tensor, const char *path, tn_error **error) {
  tn_error *failure = tni_check_given(tensor, "save_npy", "tensor");
  if (!failure) failure = check_path("save_npy", path);
  if (!failure) failure = tni_pending_failure();
  if (!failure && (failure = save(tensor, path))) failure = tni_error_about(path, failure);
  return tni_report(failure, error);
}
