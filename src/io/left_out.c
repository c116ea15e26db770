/* What stands for archives, and the formats that are in them, when TENON_ZIP is off. */
#include "io/npy.h"
#include "io/pytorch.h"

static tn_error *refuse(const char *what) {
  return tni_fail(TN_ERROR_FILE,
                  "%s a zip archive, and those were left out of this build, by "
                  "TENON_ZIP=OFF",
                  what);
}

/* So there is never an archive to give to the others. */
tn_error *tni_archive_open(const tni_raw_file *raw, tni_archive **archive) {
  (void)raw, (void)archive;
  return refuse("is");
}

void tni_archive_close(tni_archive *archive) {
  (void)archive;
}

tni_member tni_archive_member(const tni_archive *archive, int64_t index) {
  (void)archive, (void)index;
  return (tni_member){.name = ""};
}

tn_error *tni_archive_read(tni_archive *archive, int64_t index, int64_t offset, void *buffer,
                           int64_t bytes) {
  (void)archive, (void)index, (void)offset, (void)buffer, (void)bytes;
  return refuse("is");
}

tn_error *tni_archive_storage(tni_archive *archive, int64_t index, int64_t offset,
                              tni_encoding encoding, tni_storage **storage) {
  (void)archive, (void)index, (void)offset, (void)encoding, (void)storage;
  return refuse("is");
}

static bool recognises_nothing(const tn_file *file) {
  (void)file;
  return false;
}

static tn_error *refuse_to_save(const tn_dict *tensors) {
  (void)tensors;
  return refuse("would be");
}

static tn_error *refuse_to_write(const tn_dict *tensors, const tn_save_options *options,
                                 tni_writer *writer) {
  (void)options, (void)writer;
  return refuse_to_save(tensors);
}

const tni_format tni_pytorch_format = {.name = "pytorch", .recognises = recognises_nothing};
const tni_format tni_npz_format = {.name = "npz",
                                   .recognises = recognises_nothing,
                                   .check = refuse_to_save,
                                   .write = refuse_to_write,
                                   .compresses = true};
