/* Tensors in files. Both ways, names and values travel as separate arrays. */
#include <stdlib.h>
#include <tenon/files.h>

#include "arguments.h"
#include "handles.h"
#include "values.h"

static bool fill_lists(tnjs *js, const tn_dict *dict, const napi_value *lists) {
  for (int64_t i = 0; i < tn_dict_count(dict); i++)
    if (!tnjs_set_item(js, lists[0], i, tnjs_string(js, tn_dict_name(dict, i))) ||
        !tnjs_set_item(js, lists[1], i, tnjs_wrap(js, tn_keep(tn_dict_at(dict, i)), NULL)))
      return false;
  return true;
}

/* Takes a path, and empty arrays for the names and the tensors. */
static napi_value load(tnjs *js, const napi_value *args) {
  char *path = tnjs_read_text(js, "load: the path", args[0]);
  if (!path) return NULL;
  tn_error *error = NULL;
  tn_dict *dict = tn_load(path, &error);
  free(path);
  if (tnjs_succeeded(js, error)) fill_lists(js, dict, args + 1);
  tn_dict_free(dict);
  return NULL;
}

/* The same for the keys and texts of the metadata. */
static napi_value load_metadata(tnjs *js, const napi_value *args) {
  char *path = tnjs_read_text(js, "loadMetadata: the path", args[0]);
  if (!path) return NULL;
  tn_error *error = NULL;
  tn_file *file = tn_file_open(path, NULL, &error);
  free(path);
  bool going = tnjs_succeeded(js, error);
  const tn_dict *dict = tn_file_contents(file);
  for (int64_t i = 0; going && i < tn_dict_metadata_count(dict); i++) {
    const char *key = tn_dict_metadata_key(dict, i);
    going = tnjs_set_item(js, args[1], i, tnjs_string(js, key)) &&
            tnjs_set_item(js, args[2], i, tnjs_string(js, tn_dict_metadata(dict, key)));
  }
  tn_file_close(file);
  return NULL;
}

static char *text_at(tnjs *js, const char *what, napi_value array, uint32_t index) {
  napi_value item = tnjs_item(js, array, index);
  return item ? tnjs_read_text(js, what, item) : NULL;
}

static bool add_tensors(tnjs_arguments *arguments, tn_dict *dict, napi_value names,
                        napi_value objects) {
  tn_tensors tensors;
  if (!tnjs_read_tensors(arguments, "save: a value", objects, false, &tensors)) return false;
  for (int32_t i = 0; i < tensors.count; i++) {
    char *name = text_at(arguments->js, "save: a name", names, (uint32_t)i);
    if (!name) return false;
    tn_error *error = NULL;
    tn_dict_set(dict, name, tensors.data[i], &error);
    free(name);
    if (!tnjs_succeeded(arguments->js, error)) return false;
  }
  return true;
}

static bool add_metadata(tnjs *js, tn_dict *dict, napi_value keys, napi_value texts) {
  uint32_t count = 0;
  bool going = tnjs_ok(js, napi_get_array_length(js->env, keys, &count));
  for (uint32_t i = 0; going && i < count; i++) {
    char *key = text_at(js, "save: a key of the metadata", keys, i);
    char *text = key ? text_at(js, "save: a value of the metadata", texts, i) : NULL;
    tn_error *error = NULL;
    if (text) tn_dict_set_metadata(dict, key, text, &error);
    going = text && tnjs_succeeded(js, error);
    free(key);
    free(text);
  }
  return going;
}

/* Takes a path, names and tensors, keys and texts, and whether to compress. */
static napi_value save(tnjs *js, const napi_value *args) {
  tn_save_options options = {.field_count = TN_SAVE_FIELDS};
  tn_error *error = NULL;
  tnjs_arguments arguments;
  tnjs_start_arguments(&arguments, js, "save", NULL);
  char *path = tnjs_read_text(js, "save: the path", args[0]);
  tn_dict *dict = path ? tn_dict_new(&error) : NULL;
  if (dict && add_tensors(&arguments, dict, args[1], args[2]) &&
      add_metadata(js, dict, args[3], args[4]) &&
      tnjs_read_bool(js, "save: compress", args[5], &options.compress) &&
      tnjs_check_operands(&arguments))
    tn_save_with(dict, path, &options, &error);
  tnjs_succeeded(js, error);
  tn_dict_free(dict);
  free(path);
  tnjs_release_arguments(&arguments);
  return NULL;
}

const tnjs_function tnjs_file_functions[] = {
    {"load", load},
    {"loadMetadata", load_metadata},
    {"save", save},
    {0},
};
