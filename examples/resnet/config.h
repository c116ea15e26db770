/* The config.json of a timm model, and the names of classes. */
#ifndef RESNET_CONFIG_H
#define RESNET_CONFIG_H

#include <jansson.h>

#include "photo.h"

/* Its strings are borrowed from the JSON. */
typedef struct config {
  const char *architecture;
  preparation input;
} config;

/* If these fail, they say why. */
json_t *config_load(const char *path);
bool config_read(config *settings, json_t *json, const char *path);

/* From timm's label_names or transformers' id2label; NULL if `json` has no name for the class. */
const char *config_label(const json_t *json, int64_t class_index);

#endif
