/* What saving is in every format. */
#include <string.h>

#include "base/utf8.h"
#include "io/file.h"
#include "io/npy.h"
#include "tensor/checks.h"
#include "tensor/scope.h"
#include "tensor/sparse.h"

static tn_error *check_text(const char *text, const char *what, const char *name) {
  for (const char *end = text + strlen(text); text < end;)
    if (tni_next_character(&text, end) == TNI_NOT_UTF8)
      return tni_fail(TN_ERROR_VALUE, "the %s '%s' is not valid UTF-8", what, name);
  return NULL;
}

static tn_error *check_tensor(const tni_format *format, const char *name, const tn_tensor *tensor) {
  TNI_TRY(check_text(name, "name", name));
  if (tni_device_of(tensor) == &tni_meta_device)
    return tni_fail(TN_ERROR_DEVICE, "only a tensor with data can be saved, and '%s' is on meta",
                    name);
  if (tensor->layout == TNI_STRIDED || (tni_is_sparse(tensor) && format->holds_sparse)) return NULL;
  if (tni_is_sparse(tensor))
    return tni_fail(TN_ERROR_VALUE,
                    "'%s' is %s, and cannot be saved as .%s; make it dense, or save as .params",
                    name, tn_tensor_layout(tensor), format->name);
  return tni_fail(TN_ERROR_VALUE, "'%s' is %s, and cannot be saved; save what it was made from",
                  name, tn_tensor_layout(tensor));
}

static tn_error *check_metadata(const tn_dict *tensors, const tni_format *format, const char *key) {
  if (!format->holds_metadata)
    return tni_fail(
        TN_ERROR_VALUE,
        "a .%s file cannot hold the metadata '%s'; leave it out, or save as .safetensors",
        format->name, key);
  TNI_TRY(check_text(key, "metadata", key));
  return check_text(tn_dict_metadata(tensors, key), "metadata", key);
}

/* All is checked before the file is opened, so that a pipe gets nothing of what will be refused. */
static tn_error *save(const tn_dict *tensors, const char *path, const tni_format *format,
                      const tn_save_options *options) {
  if (options->compress && !format->compresses)
    return tni_fail(TN_ERROR_VALUE, "a .%s file cannot be compressed; save as .npz", format->name);
  for (int64_t i = 0; i < tn_dict_count(tensors); i++)
    TNI_TRY(check_tensor(format, tn_dict_name(tensors, i), tn_dict_at(tensors, i)));
  for (int64_t i = 0; i < tn_dict_metadata_count(tensors); i++)
    TNI_TRY(check_metadata(tensors, format, tn_dict_metadata_key(tensors, i)));
  TNI_TRY(format->check(tensors));
  tni_writer writer;
  TNI_TRY(tni_writer_open(&writer, path));
  return tni_writer_close(&writer, format->write(tensors, options, &writer));
}

tn_error *tni_save_as(const tn_dict *tensors, const char *path, const tni_format *format) {
  return tni_about_file(path, save(tensors, path, format, &(tn_save_options){0}));
}

/* NULL is what a failed load gives, and as an empty dictionary it would wipe out the file. */
static tn_error *check_and_save(const tn_dict *tensors, const char *path,
                                const tn_save_options *options) {
  TNI_TRY(tni_pending_failure());
  TNI_TRY(tni_check_fields(options, TN_SAVE_FIELDS, "save"));
  TNI_TRY(tni_check_path("save", path));
  if (!tensors) return tni_fail(TN_ERROR_ARGUMENT, "save: tensors is NULL");
  const tni_format *format = NULL;
  tn_error *error = tni_choose_format(options->format, path, &format);
  return tni_about_file(path, error ? error : save(tensors, path, format, options));
}

tn_status tn_save_with(const tn_dict *tensors, const char *path, const tn_save_options *options,
                       tn_error **error) {
  static const tn_save_options plain = {.field_count = TN_SAVE_FIELDS};
  return tni_report(check_and_save(tensors, path, options ? options : &plain), error);
}

tn_status tn_save(const tn_dict *tensors, const char *path, tn_error **error) {
  return tn_save_with(tensors, path, NULL, error);
}

tn_status tn_save_npy(const tn_tensor *tensor, const char *path, tn_error **error) {
  static const tn_save_options options = {.field_count = TN_SAVE_FIELDS, .format = "npy"};
  tn_error *failure = tni_check_given(tensor, "save_npy", "tensor");
  if (!failure) failure = tni_check_path("save_npy", path);
  tn_dict *alone = failure ? NULL : tn_dict_new(&failure);
  if (!failure) tn_dict_set(alone, TNI_NPY_NAME, (tn_tensor *)tensor, &failure);
  if (!failure) failure = check_and_save(alone, path, &options);
  tn_dict_free(alone);
  return tni_report(failure, error);
}
