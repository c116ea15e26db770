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

static void prepare_checkpoint(const options *o, const char *output) {
  if (o->lora && same_file(output, o->folder)) {
    fail("a --checkpoint of --lora needs the model as it is now; choose another --output");
  }
  if (same_file(o->checkpoint, o->text_file)) fail("--checkpoint would replace %s", o->text_file);
  char *path = formatted("%s", o->checkpoint);
  const char *folder = dirname(path);
  make_folder(folder);
  require_writable(folder);
  free(path);
  struct stat status;
  if (strrchr(o->checkpoint, '\0')[-1] == '/' ||
      (!stat(o->checkpoint, &status) && S_ISDIR(status.st_mode))) {
    fail("--checkpoint takes a file, but %s is a folder", o->checkpoint);
  }
}

const char *prepare_output(const options *o) {
  if (!o->output && same_file(USUAL_FOLDER, o->folder)) {
    fail("saving in %s would replace the model being read; choose with --output", USUAL_FOLDER);
  }
  const char *folder = o->output ? o->output : USUAL_FOLDER;
  make_folder(folder);
  require_writable(folder);
  if (o->checkpoint) prepare_checkpoint(o, folder);
  return folder;
}

/* transformers converts the weights to the dtype that the config names. */
static text read_as_float32(const char *path) {
  json_t *json = read_json(path);
  json_string_set(json_object_get(json, "dtype"), "float32");
  json_string_set(json_object_get(json, "torch_dtype"), "float32");
  char *bytes = json_dumps(json, JSON_INDENT(2));
  if (!bytes) fail("out of memory");
  json_decref(json);
  return (text){bytes, strlen(bytes)};
}

/* Does nothing if `source` has no such file. */
static void copy(const char *folder, const char *source, const char *name,
                 text (*read_file)(const char *)) {
  char *from = formatted("%s/%s", source, name);
  char *to = formatted("%s/%s", folder, name);
  if (access(from, F_OK) == 0) {
    text contents = read_file(from);
    write_text(contents, to);
    free(contents.bytes);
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
  copy(folder, source, "config.json", read_as_float32);
  /* These are not parsed: transformers writes integers in them that are too large for Jansson. */
  const char *names[] = {"tokenizer.json", "tokenizer_config.json", "special_tokens_map.json",
                         "generation_config.json"};
  for (size_t i = 0; i < sizeof names / sizeof names[0]; i++)
    copy(folder, source, names[i], read_text);
}
