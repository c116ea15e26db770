#include "io/npy.h"

#include <string.h>

#include "base/memory.h"
#include "io/file.h"
#include "io/impostors.h"
#include "io/npy_header.h"
#include "io/pieces.h"
#include "tensor/scope.h"

enum {
  LENGTH_AT = TNI_NPY_MAGIC_BYTES + 2, /* after the major and minor version */
  LONGEST_HEADER = 1 << 20,
  ALIGNMENT = 64 /* of the elements, in a file that is written */
};

typedef struct array {
  tni_npy_header header;
  tni_view view;
  int64_t offset, bytes; /* of the elements */
} array;

static int64_t size_of(tni_npy_file npy) {
  return npy.archive ? tni_archive_member(npy.archive, npy.member).bytes : npy.raw->size;
}

static tn_error *read_part(tni_npy_file npy, int64_t offset, void *buffer, int64_t bytes) {
  return npy.archive ? tni_archive_read(npy.archive, npy.member, offset, buffer, bytes)
                     : tni_raw_read(npy.raw, offset, buffer, bytes);
}

/* As far as it goes, so that a file that is cut short is called so. */
static bool starts_as_npy(const char *start, size_t length) {
  return memcmp(start, TNI_NPY_MAGIC,
                length < TNI_NPY_MAGIC_BYTES ? length : TNI_NPY_MAGIC_BYTES) == 0;
}

static tn_error *not_npy(void) {
  return tni_fail(TN_ERROR_FILE, "is not a .npy file: it does not start with \\x93NUMPY");
}

static tn_error *find_header(tni_npy_file npy, int64_t *offset, int64_t *length) {
  char start[LENGTH_AT + 4];
  int64_t size = size_of(npy);
  int64_t got = size < (int64_t)sizeof start ? size : (int64_t)sizeof start;
  TNI_TRY(read_part(npy, 0, start, got));
  if (!starts_as_npy(start, (size_t)got)) return not_npy();
  if (got < LENGTH_AT) return tni_truncated("its start", LENGTH_AT, got);
  int major = (unsigned char)start[LENGTH_AT - 2];
  int minor = (unsigned char)start[LENGTH_AT - 1];
  if (major < 1 || major > 3 || minor != 0)
    return tni_fail(TN_ERROR_FILE, "has version %d.%d of the .npy format, not 1.0, 2.0 or 3.0",
                    major, minor);
  int width = major == 1 ? 2 : 4;
  *offset = LENGTH_AT + width;
  if (got < *offset) return tni_truncated("its start", *offset, got);
  *length = (int64_t)tni_little_endian(start + LENGTH_AT, width);
  if (*length > LONGEST_HEADER)
    return tni_too_long("its header", (uint64_t)*length, LONGEST_HEADER);
  return *length <= size - *offset ? NULL : tni_truncated("its header", *length, size - *offset);
}

static tn_error *read_header(tni_npy_file npy, array *found) {
  int64_t offset = 0;
  int64_t length = 0;
  TNI_TRY(find_header(npy, &offset, &length));
  char *text = tni_allocate_zeroed((size_t)length + 1, 1);
  if (!text) return tni_out_of_memory();
  tn_error *error = read_part(npy, offset, text, length);
  if (!error) error = tni_npy_parse_header(text, &found->header);
  tni_free(text);
  found->offset = offset + length;
  return error;
}

static tn_error *refuse_rest(tni_npy_file npy, const array *found) {
  char next[TNI_NPY_MAGIC_BYTES] = {0};
  int64_t end = found->offset + found->bytes;
  if (!npy.archive && size_of(npy) - end >= TNI_NPY_MAGIC_BYTES)
    TNI_TRY(read_part(npy, end, next, sizeof next));
  if (starts_as_npy(next, sizeof next))
    return tni_fail(TN_ERROR_FILE, "holds several arrays; save each in a file of its own");
  return tni_fail(TN_ERROR_FILE, "is inconsistent: it goes on after the %s that its header gives",
                  tni_spec_phrase(&found->view.spec).text);
}

static tn_error *locate(tni_npy_file npy, array *found) {
  *found = (array){0};
  TNI_TRY(read_header(npy, found));
  const tni_spec *spec = &found->header.spec;
  found->view.spec = *spec;
  if (!tni_lay_out(&found->view, found->header.fortran_order, &found->bytes))
    return tni_fail(TN_ERROR_FILE, "its header is damaged: the size of %s overflows",
                    tni_spec_phrase(spec).text);
  int64_t left = size_of(npy) - found->offset;
  if (left < found->bytes) return tni_truncated(tni_spec_phrase(spec).text, found->bytes, left);
  return left > found->bytes ? refuse_rest(npy, found) : NULL;
}

tn_error *tni_npy_list(tni_npy_file npy, tn_file *file, const char *name) {
  array found;
  tn_error *error = locate(npy, &found);
  if (!error) return tni_file_add(file, name, &found.view, npy.member);
  if (npy.archive) error = tni_error_about(tni_archive_member(npy.archive, npy.member).name, error);
  return found.header.foreign ? tni_file_refuse(file, name, error) : error;
}

tn_error *tni_npy_read(tni_npy_file npy, bool mappable, tn_tensor **tensor) {
  array found;
  TNI_TRY(locate(npy, &found));
  tni_encoding encoding = {found.view.spec.dtype, found.header.swapped, mappable};
  tni_storage *storage = NULL;
  TNI_TRY(npy.archive
              ? tni_archive_storage(npy.archive, npy.member, found.offset, encoding, &storage)
              : tni_raw_storage(npy.raw, found.offset, found.bytes, encoding, &storage));
  return tni_tensor_taking(storage, &found.view, tensor);
}

/* In version 1.0. */
tn_error *tni_npy_print_start(const tni_spec *spec, tni_npy_start *start) {
  tni_text text = tni_text_in(start->bytes, sizeof start->bytes);
  tni_text_add(&text, "%s\1%c%c%c", TNI_NPY_MAGIC, 0, 0, 0);
  size_t header_at = text.length;
  TNI_TRY(tni_npy_print_header(spec, &text));
  tni_text_add(&text, "%*s\n", (int)(ALIGNMENT - 1 - text.length % ALIGNMENT), "");
  tni_put_little_endian(start->bytes + LENGTH_AT, 2, text.length - header_at);
  start->length = text.length;
  return NULL;
}

static bool recognises(const tn_file *file) {
  return file->raw.start_length && starts_as_npy(file->raw.start, file->raw.start_length);
}

static tn_error *list_array(tn_file *file) {
  return tni_npy_list((tni_npy_file){.raw = &file->raw}, file, TNI_NPY_NAME);
}

static tn_error *read_array(tn_file *file, const tni_listing *listing, tn_tensor **tensor) {
  (void)listing;
  bool mappable = file->options.mapping == TN_MAP_ALL;
  return tni_npy_read((tni_npy_file){.raw = &file->raw}, mappable, tensor);
}

static tn_error *check(const tn_dict *tensors) {
  if (tn_dict_count(tensors) != 1)
    return tni_fail(TN_ERROR_VALUE,
                    "a .npy file holds one tensor, and not %lld; save as .npz or .safetensors",
                    (long long)tn_dict_count(tensors));
  tni_npy_start start;
  return tni_npy_print_start(&tn_dict_at(tensors, 0)->spec, &start);
}

static tn_error *write_array(const tn_dict *tensors, const tn_save_options *options,
                             tni_writer *writer) {
  (void)options;
  const tn_tensor *tensor = tn_dict_at(tensors, 0);
  tni_npy_start start;
  TNI_TRY(tni_npy_print_start(&tensor->spec, &start));
  TNI_TRY(tni_writer_write(writer, TNI_NEXT, start.bytes, start.length));
  return tni_write_elements(writer, tensor);
}

const tni_format tni_npy_format = {
    .name = "npy",
    .recognises = recognises,
    .open = list_array,
    .read = read_array,
    .check = check,
    .write = write_array,
};

static tn_error *load(tni_raw_file *raw, const char *path, tn_tensor **tensor) {
  TNI_TRY(tni_raw_open(raw, path));
  if (!raw->start_length || !starts_as_npy(raw->start, raw->start_length)) {
    TNI_TRY(tni_refuse_impostor(raw));
    if (!tni_is_archive(raw)) return not_npy();
    return tni_fail(TN_ERROR_FILE,
                    "is a zip archive, such as a .npz file or a checkpoint, and not a .npy file");
  }
  TNI_TRY(tni_raw_settle(raw));
  return tni_npy_read((tni_npy_file){.raw = raw}, false, tensor);
}

tn_tensor *tn_load_npy(const char *path) {
  tn_tensor *tensor = NULL;
  tn_error *error = tni_check_path("load_npy", path);
  if (error) return tni_deliver(NULL, error);
  tni_raw_file raw;
  error = load(&raw, path, &tensor);
  tni_raw_close(&raw);
  return tni_deliver(tensor, tni_about_file(path, error));
}
