/* Checkpoints, in the format that docs/training.md describes. */
#include <string.h>
#include <tenon/checkpoint.h>
#include <tenon/files.h>
#include <tenon/random.h>

#include "base/system.h"
#include "base/utf8.h"
#include "nn/calls.h"
#include "nn/parameters.h"
#include "nn/saved_optimizer.h"
#include "tensor/scope.h"

enum { VERSION = 1 };
#define DESCRIPTION "tenon.checkpoint"
#define DEFAULT_GENERATOR TNI_RESERVED "generator/default"
#define OWN_GENERATOR TNI_RESERVED "generator/own"
#define EXTRA_PREFIX TNI_RESERVED "extra/"

static bool starts_with(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool is_utf8(const char *text) {
  for (const char *end = text + strlen(text); text < end;)
    if (tni_next_character(&text, end) == TNI_NOT_UTF8) return false;
  return true;
}

static tn_error *check_arguments(const tn_parameters *parameters, const char *path,
                                 const tn_optimizer *optimizer) {
  TNI_TRY(tni_check_ready(parameters, "collection"));
  if (!path) return tni_fail(TN_ERROR_ARGUMENT, "the path must not be NULL");
  if (optimizer && optimizer->parameters != parameters)
    return tni_fail(TN_ERROR_ARGUMENT, "the optimiser is over another collection");
  for (int64_t i = 0; i < tn_parameters_count(parameters); i++)
    if (starts_with(tn_parameters_name(parameters, i), TNI_RESERVED))
      return tni_fail(TN_ERROR_VALUE, "names that start with " TNI_RESERVED " are kept, got '%s'",
                      tn_parameters_name(parameters, i));
  return NULL;
}

/* Saving */

static tn_error *save_generator(tn_dict *file, const char *name, tn_generator *generator) {
  tni_spec spec = {.dtype = TN_INT64, .rank = 1, .sizes = {2}};
  tn_tensor *state;
  TNI_TRY(tni_tensor_new(&tni_cpu_device, &spec, NULL, &state));
  uint64_t *words = tn_tensor_data(state);
  tn_generator_get_state(generator, &words[0], &words[1]);
  tn_error *error;
  tn_dict_set(file, name, state, &error);
  tn_release(state);
  return error;
}

static tn_error *save_collection(const tn_parameters *parameters, bool skip_frozen, tn_dict *file,
                                 json_t *frozen) {
  tn_error *error = NULL;
  for (int64_t i = 0; i < tn_parameters_count(parameters) && !error; i++) {
    const tni_member *member = tni_member_at(parameters, i);
    const char *name = tn_parameters_name(parameters, i);
    if (member->first != i) continue;
    if (!is_utf8(name)) return tni_fail(TN_ERROR_VALUE, "name %lld is not UTF-8", (long long)i);
    bool is_frozen = !member->is_buffer && !tn_parameters_is_trained(parameters, i);
    if (is_frozen && json_array_append_new(frozen, json_string(name))) return tni_out_of_memory();
    if (!is_frozen || !skip_frozen) tn_dict_set(file, name, member->tensor, &error);
  }
  return error;
}

/* All but the checkpoint's own description. */
static tn_error *copy_metadata(tn_dict *to, const tn_dict *from) {
  tn_error *error = NULL;
  for (int64_t i = 0; i < tn_dict_metadata_count(from) && !error; i++) {
    const char *key = tn_dict_metadata_key(from, i);
    if (strcmp(key, DESCRIPTION) != 0)
      tn_dict_set_metadata(to, key, tn_dict_metadata(from, key), &error);
  }
  return error;
}

static tn_error *save_extra(const tn_dict *extra, tn_dict *file) {
  if (tn_dict_metadata(extra, DESCRIPTION))
    return tni_fail(TN_ERROR_VALUE, "the metadata of extra must not have the key " DESCRIPTION);
  tn_error *error = copy_metadata(file, extra);
  for (int64_t i = 0; i < tn_dict_count(extra) && !error; i++) {
    tni_text name = {0};
    tni_text_add(&name, EXTRA_PREFIX "%s", tn_dict_name(extra, i));
    if (tni_text_is_whole(&name))
      tn_dict_set(file, tni_text_string(&name), tn_dict_at(extra, i), &error);
    else
      error = tni_out_of_memory();
    tni_text_free(&name);
  }
  return error;
}

static tn_error *fill_file(const tn_parameters *parameters,
                           const tn_checkpoint_save_options *options, tn_dict *file,
                           json_t *description) {
  if (!description) return tni_out_of_memory();
  TNI_TRY(save_collection(parameters, options->skip_frozen, file,
                          json_object_get(description, "frozen")));
  if (options->optimizer) TNI_TRY(tni_save_optimizer(options->optimizer, file, description));
  TNI_TRY(save_generator(file, DEFAULT_GENERATOR, NULL));
  if (options->generator) TNI_TRY(save_generator(file, OWN_GENERATOR, options->generator));
  TNI_TRY(save_extra(options->extra, file));
  char *text = json_dumps(description, JSON_COMPACT);
  if (!text) return tni_out_of_memory();
  tn_error *error;
  tn_dict_set_metadata(file, DESCRIPTION, text, &error);
  free(text);
  return error;
}

static tn_error *check_saving(const tn_parameters *parameters, const char *path,
                              const tn_checkpoint_save_options *options) {
  TNI_TRY(check_arguments(parameters, path, options->optimizer));
  if (options->step >= 0) return NULL;
  return tni_fail(TN_ERROR_VALUE, "step must not be negative, got %lld", (long long)options->step);
}

static tn_error *save(const tn_parameters *parameters, const char *path,
                      const tn_checkpoint_save_options *options) {
  static const tn_checkpoint_save_options defaults = {tn_checkpoint_save_defaults};
  if (!options) options = &defaults;
  TNI_TRY(tni_check_fields(options, defaults.field_count, "checkpoint_save"));
  TNI_TRY(tni_blame("checkpoint_save", check_saving(parameters, path, options)));
  tn_error *error;
  tn_dict *file = tn_dict_new(&error);
  TNI_TRY(error);
  json_t *description =
      json_pack("{sisIs[]sb}", "version", VERSION, "step", (json_int_t)options->step, "frozen",
                "skip_frozen", options->skip_frozen);
  error = tni_blame("checkpoint_save", fill_file(parameters, options, file, description));
  if (!error) tn_save(file, path, &error);
  json_decref(description);
  tn_dict_free(file);
  return error;
}

tn_status tn_checkpoint_save(const tn_parameters *parameters, const char *path,
                             const tn_checkpoint_save_options *options, tn_error **error) {
  return tni_report(save(parameters, path, options), error);
}

/* Loading */

/* What has been read and checked, while nothing has changed yet. */
typedef struct reading {
  tn_dict *file;
  json_t *description;
  int64_t step;
  bool skip_frozen;
  tni_table frozen;
  uint64_t default_state[2], own_state[2];
  tn_optimizer *optimizer;
} reading;

static tn_error *read_description(reading *read, json_t **frozen) {
  const char *text = tn_dict_metadata(read->file, DESCRIPTION);
  if (!text)
    return tni_fail(TN_ERROR_FILE, "it is not a checkpoint; to load weights, use tn_load and "
                                   "tn_parameters_load");
  json_error_t mistake;
  read->description = json_loads(text, JSON_REJECT_DUPLICATES, &mistake);
  json_int_t version = json_integer_value(json_object_get(read->description, "version"));
  if (version > VERSION)
    return tni_fail(TN_ERROR_FILE, "it is of version %lld, but this library reads up to %d",
                    (long long)version, VERSION);
  json_int_t step;
  int skip_frozen;
  if (!read->description || json_unpack_ex(read->description, &mistake, 0, "{sIsosb}", "step",
                                           &step, "frozen", frozen, "skip_frozen", &skip_frozen))
    return tni_fail(TN_ERROR_FILE, "its description is damaged: %s", mistake.text);
  if (version < 1 || step < 0 || !json_is_array(*frozen))
    return tni_fail(TN_ERROR_FILE, "its description has no valid version, step or frozen names");
  read->step = step;
  read->skip_frozen = skip_frozen;
  return NULL;
}

static tn_error *read_frozen(reading *read, const tn_parameters *parameters, const json_t *names) {
  for (size_t i = 0; i < json_array_size(names); i++) {
    const char *name = json_string_value(json_array_get(names, i));
    const tni_member *member = tni_member_at(parameters, tni_member_index(parameters, name));
    if (!member || member->is_buffer)
      return tni_fail(TN_ERROR_FILE, "it has a frozen parameter '%s', which the collection lacks",
                      name ? name : "");
    if (!tni_table_add(&read->frozen, tn_parameters_name(parameters, member->first)))
      return tni_out_of_memory();
  }
  return NULL;
}

static tn_error *read_generator(const tn_dict *file, const char *name, uint64_t state[2]) {
  const tn_tensor *saved = tn_dict_find(file, name);
  if (!saved) return tni_fail(TN_ERROR_FILE, "it was saved without the generator %s", name);
  if (saved->spec.dtype != TN_INT64 || saved->numel != 2 || !saved->contiguous)
    return tni_fail(TN_ERROR_FILE, "%s must be i64[2], got %s", name, tni_describe(saved).text);
  memcpy(state, tni_data(saved), 2 * sizeof *state);
  return NULL;
}

static tn_error *read_all(reading *read, const tn_parameters *parameters,
                          const tn_checkpoint_load_options *options) {
  json_t *frozen = NULL;
  TNI_TRY(read_description(read, &frozen));
  TNI_TRY(read_frozen(read, parameters, frozen));
  tni_load_rules rules = {true, true, TNI_RESERVED, read->skip_frozen ? &read->frozen : NULL};
  TNI_TRY(tni_check_values(parameters, read->file, &rules));
  TNI_TRY(read_generator(read->file, DEFAULT_GENERATOR, read->default_state));
  if (options->generator) TNI_TRY(read_generator(read->file, OWN_GENERATOR, read->own_state));
  if (!options->optimizer) return NULL;
  return tni_restore_optimizer(options->optimizer, read->file, read->description, &read->optimizer);
}

/* Copies, so that nothing holds on to the file. */
static tn_error *load_extra(const tn_dict *file, tn_dict *extra) {
  tn_error *error = copy_metadata(extra, file);
  for (int64_t i = 0; i < tn_dict_count(file) && !error; i++) {
    const char *name = tn_dict_name(file, i);
    if (!starts_with(name, EXTRA_PREFIX)) continue;
    tn_tensor *copy;
    TNI_TRY(TNI_UNTRACKED(&copy, clone, tn_value_tensor(tn_dict_at(file, i))));
    tn_dict_set(extra, name + strlen(EXTRA_PREFIX), copy, &error);
    tn_release(copy);
  }
  return error;
}

static tn_error *commit(reading *read, tn_parameters *parameters,
                        const tn_checkpoint_load_options *options) {
  if (options->extra) TNI_TRY(load_extra(read->file, options->extra));
  TNI_TRY(tni_copy_values(parameters, read->file));
  tn_parameters_zero_grad(parameters);
  for (int64_t i = 0; i < tn_parameters_count(parameters); i++) {
    const tni_member *member = tni_member_at(parameters, i);
    if (member->first == i && !member->is_buffer)
      tni_set_frozen(member->tensor,
                     tni_table_find(&read->frozen, tn_parameters_name(parameters, i)) != NULL);
  }
  if (options->optimizer) {
    tn_optimizer replaced = *options->optimizer;
    *options->optimizer = *read->optimizer;
    *read->optimizer = replaced;
  }
  tn_generator_set_state(NULL, read->default_state[0], read->default_state[1]);
  if (options->generator)
    tn_generator_set_state(options->generator, read->own_state[0], read->own_state[1]);
  return NULL;
}

/* Whatever is wrong between a file and a run is the file's, as far as the caller can tell. */
static tn_error *blame_file(const char *path, tn_error *error) {
  if (!error || tn_error_status(error) == TN_ERROR_MEMORY) return error;
  tn_error *blamed = tni_fail(TN_ERROR_FILE, "%s: %s", path, tn_error_message(error));
  tn_error_release(error);
  return blamed;
}

static tn_error *load(tn_parameters *parameters, const char *path,
                      const tn_checkpoint_load_options *options, int64_t *step) {
  static const tn_checkpoint_load_options defaults = {tn_checkpoint_load_defaults};
  if (!options) options = &defaults;
  TNI_TRY(tni_check_fields(options, defaults.field_count, "checkpoint_load"));
  TNI_TRY(tni_blame("checkpoint_load", check_arguments(parameters, path, options->optimizer)));
  if (options->missing_ok && tni_is_missing(path)) return NULL;
  tn_error *error;
  reading read = {.file = tn_load(path, &error)};
  TNI_TRY(error);
  error = read_all(&read, parameters, options);
  if (!error) error = commit(&read, parameters, options);
  *step = read.step;
  tn_optimizer_free(read.optimizer);
  tni_table_free(&read.frozen);
  json_decref(read.description);
  tn_dict_free(read.file);
  return blame_file(path, error);
}

int64_t tn_checkpoint_load(tn_parameters *parameters, const char *path,
                           const tn_checkpoint_load_options *options, tn_error **error) {
  int64_t step = 0;
  return tni_report(load(parameters, path, options, &step), error) == TN_OK ? step : -1;
}
