#include "io/file.h"

#include "base/memory.h"
#include "io/folder.h"
#include "tensor/checks.h"
#include "tensor/dict.h"
#include "tensor/scope.h"

tn_error *tni_check_path(const char *function, const char *path) {
  if (path && *path) return NULL;
  return tni_fail(TN_ERROR_ARGUMENT, "%s: path is %s", function, path ? "empty" : "NULL");
}

tn_error *tni_about_file(const char *path, tn_error *error) {
  if (!error) return NULL;
  error = tni_error_about(path, error);
  char *line = tni_copy_text(tn_error_message(error));
  tn_status status = tn_error_status(error);
  tn_error_release(error);
  if (!line) return tni_out_of_memory();
  for (char *at = line; *at; at++)
    if ((unsigned char)*at < ' ' || *at == '\x7f') *at = '?';
  error = tni_fail(status, "%s", line);
  tni_free(line);
  return error;
}

static tn_error *read_contents(tn_file *file, const char *path) {
  TNI_TRY(tni_raw_open(&file->raw, path));
  if (!(file->path = tni_copy_text(path))) return tni_out_of_memory();
  tn_error *error = NULL;
  if (!(file->contents = tn_dict_new(&error))) return error;
  TNI_TRY(tni_recognise(file));
  return file->format->open(file);
}

static tn_error *open_file(const char *path, tn_file_options options, bool is_shard,
                           tn_file **file) {
  tn_file *made = tni_allocate_zeroed(1, sizeof *made);
  if (!made) return tni_out_of_memory();
  made->options = options;
  made->is_shard = is_shard;
  tn_error *error = read_contents(made, path);
  if (error)
    tn_file_close(made);
  else
    *file = made;
  return tni_about_file(path, error);
}

tn_error *tni_file_open_shard(const char *path, tn_file_options options, tn_file **file) {
  return open_file(path, options, true, file);
}

tn_error *tni_file_open(const char *path, tn_file_options options, tn_file **file) {
  if (!tni_is_folder(path)) return open_file(path, options, false, file);
  tni_text model = {0};
  tn_error *error = tni_about_file(path, tni_find_model(path, &model));
  if (!error) error = open_file(model.data, options, false, file);
  tni_text_free(&model);
  return error;
}

static tn_error *check_options(const tn_file_options *options) {
  TNI_TRY(tni_check_fields(options, TN_FILE_FIELDS, "file_open"));
  if ((unsigned)options->mapping <= TN_MAP_ALL) return NULL;
  return tni_fail(TN_ERROR_ARGUMENT, "file_open: mapping must be a tn_file_mapping, got %d",
                  (int)options->mapping);
}

tn_file *tn_file_open(const char *path, const tn_file_options *options, tn_error **error) {
  static const tn_file_options plain = {.field_count = TN_FILE_FIELDS};
  if (!options) options = &plain;
  tn_file *file = NULL;
  tn_error *failure = check_options(options);
  if (!failure) failure = tni_check_path("file_open", path);
  if (!failure) failure = tni_file_open(path, *options, &file);
  tni_report(failure, error);
  return file;
}

void tn_file_close(tn_file *file) {
  if (!file) return;
  if (file->state && file->format->close) file->format->close(file->state);
  for (size_t i = 0; i < file->listings.count; i++) {
    tni_listing *listing = file->listings.rows[i].value;
    tn_error_release(listing->refusal);
    tni_free(listing);
  }
  tni_table_free(&file->listings);
  tni_table_free(&file->skipped);
  tn_dict_free(file->contents);
  tni_archive_close(file->archive);
  tni_raw_close(&file->raw);
  tni_free(file->structure);
  tni_free(file->path);
  tni_free(file);
}

const char *tn_file_format(const tn_file *file) {
  return file ? file->format_name : "";
}

const tn_dict *tn_file_contents(const tn_file *file) {
  return file ? file->contents : NULL;
}

const char *tn_file_skipped(const tn_file *file, int64_t index) {
  bool exists = file && index >= 0 && (size_t)index < file->skipped.count;
  return exists ? file->skipped.rows[index].name : NULL;
}

tn_error *tni_file_read(tn_file *file, const char *name, tn_tensor **tensor) {
  if (!file) return tni_no_such_tensor(NULL, name);
  const tni_row *row = tni_table_find(&file->listings, name);
  const tni_listing *listing = row ? row->value : NULL;
  tn_error *error = !listing           ? tni_no_such_tensor(file->contents, name)
                    : listing->refusal ? tni_error_retain(listing->refusal)
                                       : file->format->read(file, listing, tensor);
  return tni_about_file(file->path, error);
}

tn_tensor *tn_file_read(tn_file *file, const char *name) {
  tn_tensor *tensor = NULL;
  tn_error *error = tni_file_read(file, name, &tensor);
  return tni_deliver(tensor, error);
}

const char *tn_file_structure(const tn_file *file) {
  if (file && file->structure) return file->structure;
  return tn_dict_metadata(tn_file_contents(file), TN_STRUCTURE_KEY);
}

static tn_error *read_all(tn_file *file, tn_dict *tensors) {
  const tn_dict *contents = tn_file_contents(file);
  tn_error *error = NULL;
  for (int64_t i = 0; !error && i < tn_dict_metadata_count(contents); i++) {
    const char *key = tn_dict_metadata_key(contents, i);
    tn_dict_set_metadata(tensors, key, tn_dict_metadata(contents, key), &error);
  }
  for (int64_t i = 0; !error && i < tn_dict_count(contents); i++) {
    const char *name = tn_dict_name(contents, i);
    tn_tensor *tensor = NULL;
    TNI_TRY(tni_file_read(file, name, &tensor));
    tn_dict_set(tensors, name, tensor, &error);
    tn_release(tensor);
  }
  return error;
}

tn_dict *tn_file_read_all(tn_file *file, tn_error **error) {
  tn_dict *tensors = tn_dict_new(error);
  if (!tensors || !file) return tensors;
  file->sharing = ++file->passes;
  tn_error *failure = read_all(file, tensors);
  file->sharing = 0;
  if (tni_report(failure, error) == TN_OK) return tensors;
  tn_dict_free(tensors);
  return NULL;
}

tn_dict *tn_load(const char *path, tn_error **error) {
  tn_file *file = NULL;
  tn_error *failure = tni_check_path("load", path);
  if (!failure) failure = tni_file_open(path, (tn_file_options){0}, &file);
  tn_dict *tensors = tni_report(failure, error) == TN_OK ? tn_file_read_all(file, error) : NULL;
  tn_file_close(file);
  return tensors;
}
