#include "config.h"

#include <stdio.h>
#include <string.h>

#include "model.h"

json_t *config_load(const char *path) {
  json_error_t error;
  json_t *json = json_load_file(path, 0, &error);
  if (!json && error.line > 0)
    fprintf(stderr, "%s:%d: %s\n", path, error.line, error.text);
  else if (!json)
    fprintf(stderr, "%s\n", error.text);
  return json;
}

static const char *problem_with(config *settings, json_t *json, json_error_t *error) {
  preparation *input = &settings->input;
  const char *pool = "avg";
  const char *crop_mode = "center";
  json_t *changes = NULL;
  int channels;
  int width;
  if (json_unpack_ex(json, error, 0,
                     "{s:s, s?s, s?o, s:{s:[iii], s:F, s:s, s?s, s:[FFF], s:[FFF]}}",
                     "architecture", &settings->architecture, "global_pool", &pool, "model_args",
                     &changes, "pretrained_cfg", "input_size", &channels, &input->side, &width,
                     "crop_pct", &input->crop, "interpolation", &input->interpolation, "crop_mode",
                     &crop_mode, "mean", &input->mean[0], &input->mean[1], &input->mean[2], "std",
                     &input->deviation[0], &input->deviation[1], &input->deviation[2]) != 0)
    return error->text;
  if (!resnet_is_known(settings->architecture))
    return "architecture must be resnet18, resnet34, resnet50, resnet101 or resnet152";
  if (json_object_size(changes)) return "model_args must be empty";
  if (strcmp(pool, "avg") != 0) return "global_pool must be avg";
  if (strcmp(crop_mode, "center") != 0) return "crop_mode must be center";
  if (channels != 3 || width != input->side || width < 1)
    return "input_size must be 3 channels by a square";
  if (!(input->crop >= 0.01 && input->crop <= 1)) return "crop_pct must be from 0.01 to 1";
  return NULL;
}

bool config_read(config *settings, json_t *json, const char *path) {
  json_error_t error;
  const char *problem = problem_with(settings, json, &error);
  if (problem) fprintf(stderr, "%s is not for a timm ResNet that this runs: %s\n", path, problem);
  return !problem;
}

const char *config_label(const json_t *json, int64_t class_index) {
  char key[24];
  snprintf(key, sizeof key, "%lld", (long long)class_index);
  const json_t *names = json_object_get(json, "label_names");
  if (!names) names = json_object_get(json, "id2label");
  return json_string_value(json_is_array(names) ? json_array_get(names, (size_t)class_index)
                                                : json_object_get(names, key));
}
