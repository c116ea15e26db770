#include "output.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <tenon/tenon.h>
#include <unistd.h>

#include "failure.h"
#include "text.h"

static const char USUAL_FOLDER[] = "gpt2-finetuned";

static bool same_file(const char *a, const char *b) {
  struct stat first, second;
  return !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

/* Makes its parents too. */
static void make_folder(const char *folder) {
  char *path = formatted("%s/", folder);
  for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    if (mkdir(path, 0777) && errno != EEXIST) fail("%s: %s", path, strerror(errno));
    *slash = '/';
  }
  free(path);
}

static void require_writable(const char *folder) {
  char *inside = formatted("%s/.", folder);
  if (access(inside, W_OK)) fail("%s: %s", folder, strerror(errno));
  free(inside);
}

const char *prepare_output(const options *o) {
  if (!o->output && same_file(USUAL_FOLDER, o->folder)) {
    fail("saving in %s would replace the model being read; choose with --output", USUAL_FOLDER);
  }
  if (o->checkpoint) {
    char *path = formatted("%s", o->checkpoint);
    const char *folder = dirname(path);
    make_folder(folder);
    require_writable(folder);
    free(path);
  }
  const char *folder = o->output ? o->output : USUAL_FOLDER;
  make_folder(folder);
  require_writable(folder);
  return folder;
}

/* Does nothing if `source` has no such file. */
static void copy_json(const char *folder, const char *source, const char *name) {
  char *from = formatted("%s/%s", source, name);
  char *to = formatted("%s/%s", folder, name);
  if (access(from, F_OK) == 0) {
    json_t *json = read_json(from);
    /* transformers converts the weights to the dtype that the config names. */
    json_string_set(json_object_get(json, "dtype"), "float32");
    json_string_set(json_object_get(json, "torch_dtype"), "float32");
    write_json(json, to);
    json_decref(json);
  }
  free(from);
  free(to);
}

static tn_tensor *adapter(const tn_parameters *parameters, const char *weight, const char *part) {
  char *name = formatted("%s.%s", weight, part);
  tn_tensor *found = tn_parameters_find(parameters, name);
  free(name);
  return found;
}

/* Merges the adapters, and transposes the blocks' matrices as transformers expects. */
static void save_weights(const tn_parameters *parameters, const char *path) {
  tn_dict *file = tn_dict_new(NULL);
  tn_dict_set_metadata(file, "format", "pt", NULL);
  for (int64_t i = 0; i < tn_parameters_count(parameters); i++) {
    const char *name = tn_parameters_name(parameters, i);
    if (strstr(name, ".weight.")) continue; /* an adapter */
    tn_tensor *value = tn_parameters_at(parameters, i);
    tn_tensor *down = adapter(parameters, name, "down");
    if (down) value = tn_addmm(value, adapter(parameters, name, "up"), down);
    tn_dict_set(file, name, strstr(name, ".h.") ? tn_t(value) : value, NULL);
  }
  tn_save(file, path, NULL);
  tn_dict_free(file);
}

void write_output(const tn_scope *scope, const char *folder, const char *source,
                  const tn_parameters *parameters) {
  char *path = formatted("%s/model.safetensors", folder);
  save_weights(parameters, path);
  free(path);
  check(scope);
  const char *names[] = {"config.json", "generation_config.json", "tokenizer.json",
                         "tokenizer_config.json", "special_tokens_map.json"};
  for (size_t i = 0; i < sizeof names / sizeof names[0]; i++)
    copy_json(folder, source, names[i]);
}
