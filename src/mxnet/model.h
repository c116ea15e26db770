/* A graph with its weights. */
#ifndef TENON_MXNET_MODEL_H
#define TENON_MXNET_MODEL_H

#include <tenon/mxnet.h>

#include "mxnet/graph.h"

typedef struct tni_mx_names {
  const char **items;
  int64_t count;
} tni_mx_names;

/* What the files gave, which the models that are selected from one share. */
typedef struct tni_mx_files {
  atomic_long references;
  char *symbol_path;
  json_t *json;     /* each model upgrades a copy */
  tn_dict *weights; /* NULL without a file of them */
  bool unfolded;
} tni_mx_files;

struct tn_mxnet_model {
  tni_mx_files *files;
  tni_arena arena;
  tni_mx_graph graph;
  tni_table nodes;
  tni_mx_names inputs, labels, outputs, layers;
  tn_parameters *parameters;
  bool has_numpy_shapes, has_open_sizes;
  _Atomic(struct tni_mx_finding *) open_size; /* the last that was found, in one allocation */
};

static inline const char *tni_mx_input_or_label(const tn_mxnet_model *model, int64_t index) {
  return index < model->inputs.count ? model->inputs.items[index]
                                     : model->labels.items[index - model->inputs.count];
}

tn_error *tni_mx_read_files(const char *symbol_path, const char *params_path, tni_mx_files **files);
void tni_mx_release_files(tni_mx_files *files);

/* Gives each variable its weight, and reports those that should have one. */
void tni_mx_attach_weights(tni_mx_reader *reader, tni_mx_graph *graph, const tn_dict *weights);

/* Freezes each weight whose lr_mult is 0, even if only a later selection will use it. */
void tni_mx_freeze_fixed(tni_mx_reader *reader, const tni_mx_graph *graph, const tn_dict *weights);

/* Makes `model->parameters`. */
tn_error *tni_mx_collect_parameters(tn_mxnet_model *model);

#endif
