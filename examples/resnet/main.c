/* Prints the five likeliest classes of a photograph, by a ResNet from timm. */
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "config.h"
#include "model.h"

static const char USAGE[] =
    "usage: resnet DIR IMAGE.jpg [--labels FILE] [--logits OUT.npy] [--repeat N]\n"
    "\n"
    "DIR holds a timm model, such as timm/resnet18.a1_in1k, as downloaded from Hugging Face.\n"
    "In place of the image, a .npy file may hold the model's input [1, 3, height, width].\n"
    "  --labels FILE     a config.json that names the classes, if that of DIR does not\n"
    "  --logits OUT.npy  saves the score of every class\n"
    "  --repeat N        first runs the model N times, and prints how long each pass takes\n";

typedef struct request {
  const char *folder, *image, *labels, *logits;
  long repeats;
} request;

static tn_tensor *read_input(const char *path, const preparation *how) {
  const char *extension = strrchr(path, '.');
  if (!extension || strcmp(extension, ".npy") != 0) return photo_prepare(path, how);
  tn_tensor *input = tn_load_npy(path);
  if (tn_tensor_error(input) || (tn_tensor_rank(input) == 4 && tn_tensor_size(input, 0) == 1))
    return input;
  fprintf(stderr, "%s: expected the sizes [1, 3, height, width]\n", path);
  return NULL;
}

static void print_likeliest(tn_tensor *logits, const json_t *labels) {
  int64_t count = tn_tensor_numel(logits) < 5 ? tn_tensor_numel(logits) : 5;
  tn_topk_results top = tn_topk(tn_softmax(tn_flatten(logits), 0), count);
  for (int64_t i = 0; i < tn_tensor_size(top.values, 0); i++) {
    int64_t index = (int64_t)tn_item(tn_select(top.indices, 0, i));
    const char *label = config_label(labels, index);
    printf("%6.2f%%  class %lld%s%s\n", 100 * tn_item(tn_select(top.values, 0, i)),
           (long long)index, label ? ": " : "", label ? label : "");
  }
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* A failure ends the passes. The one that follows them reports it. */
static void time_passes(const resnet *net, tn_tensor *input, long count) {
  bool failed = false;
  for (long pass = 0; pass < count && !failed; pass++) {
    double start = now();
    tn_scope *scope = tn_scope_open();
    failed = tn_tensor_error(resnet_logits(net, input)) != NULL;
    tn_scope_close(scope);
    if (!failed) fprintf(stderr, "pass: %.6f s\n", now() - start);
  }
}

static bool classify(const request *asked, const config *settings, const json_t *labels) {
  tn_scope *scope = tn_scope_open();
  tn_dict *weights = tn_load(asked->folder, NULL);
  tn_tensor *input = read_input(asked->image, &settings->input);
  if (input) {
    resnet net;
    resnet_prepare(&net, weights, settings->architecture);
    time_passes(&net, input, asked->repeats);
    tn_tensor *logits = resnet_logits(&net, input);
    if (asked->logits) tn_save_npy(logits, asked->logits, NULL);
    if (!tn_scope_error(scope)) print_likeliest(logits, labels);
  }
  bool failed = tn_scope_error(scope) != NULL;
  if (failed) fprintf(stderr, "%s\n", tn_error_message(tn_scope_error(scope)));
  tn_dict_free(weights);
  tn_scope_close(scope);
  return input && !failed;
}

static bool serve(const request *asked) {
  char path[PATH_MAX + sizeof "/config.json"];
  snprintf(path, sizeof path, "%s/config.json", asked->folder);
  json_t *json = config_load(path);
  json_t *labels = asked->labels ? config_load(asked->labels) : json_incref(json);
  bool usable = labels && (!asked->labels || config_label(labels, 0));
  if (labels && !usable) fprintf(stderr, "%s has no id2label or label_names\n", asked->labels);
  config settings;
  bool served =
      json && usable && config_read(&settings, json, path) && classify(asked, &settings, labels);
  json_decref(labels);
  json_decref(json);
  return served;
}

static bool read_repeats(const char *text, long *count) {
  char *end;
  *count = strtol(text, &end, 10);
  bool valid = end != text && !*end && *count >= 0;
  if (!valid) fprintf(stderr, "--repeat takes a count of passes, got '%s'\n", text);
  return valid;
}

int main(int argc, char **argv) {
  static const struct option options[] = {{"labels", required_argument, NULL, 'l'},
                                          {"logits", required_argument, NULL, 'o'},
                                          {"repeat", required_argument, NULL, 'r'},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
  request asked = {0};
  int option;
  while ((option = getopt_long(argc, argv, "h", options, NULL)) != -1) {
    if (option == 'l')
      asked.labels = optarg;
    else if (option == 'o')
      asked.logits = optarg;
    else if (option != 'r' || !read_repeats(optarg, &asked.repeats))
      break;
  }
  if (option != -1 || argc - optind != 2) {
    fputs(USAGE, option == 'h' ? stdout : stderr);
    return option == 'h' ? EXIT_SUCCESS : 2;
  }
  asked.folder = argv[optind];
  asked.image = argv[optind + 1];
  return serve(&asked) ? EXIT_SUCCESS : EXIT_FAILURE;
}
