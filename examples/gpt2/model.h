/* GPT-2, for generation and training alike. */
#ifndef GPT2_MODEL_H
#define GPT2_MODEL_H

#include "config.h"

typedef struct linear {
  tn_tensor *weight; /* [outputs, inputs], packed unless it is for training */
  tn_tensor *bias;
  tn_tensor *down, *up; /* if there is a LoRA adapter, it adds up @ down to the weight */
} linear;

typedef struct norm {
  tn_tensor *weight, *bias;
} norm;

/* If `mean` [1, width] and `scale` [width] are there, it stands for mean + scale * table. */
typedef struct embedding {
  tn_tensor *table, *mean, *scale;
} embedding;

typedef struct block {
  const struct model *model;
  norm attention_norm;
  linear query_key_value, attention_output;
  double attention_scale;
  norm mlp_norm;
  linear mlp_input, mlp_output;
  tn_tensor *keys, *values; /* a cache of earlier tokens, if there is one */
} block;

typedef struct model {
  config config;
  const char *device;
  embedding token_embedding;
  tn_tensor *position_embedding;
  block *blocks;
  norm final_norm;
  embedding unembedding;
  bool recompute; /* whether blocks run again in the backward pass, and so keep only their input */
  int64_t cached; /* how many tokens the caches hold */
} model;

/* Gives each block a cache for one sequence, so that later calls go on from earlier ones. */
void add_caches(model *m, int64_t capacity);

/* From tokens [batch, time] to their states [batch, time, width]. */
tn_tensor *states_of(model *m, tn_tensor *tokens);

/* From states to the logits of the tokens that follow. */
tn_tensor *logits_of(const model *m, tn_tensor *states);

/* The mean loss in predicting each token of `windows` [batch, time + 1] but the first. */
tn_tensor *loss_of(model *m, tn_tensor *windows);

#endif
