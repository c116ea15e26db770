/* What config.json says about the model. An absent field has transformers' default. */
#ifndef GPT2_CONFIG_H
#define GPT2_CONFIG_H

#include <stdbool.h>
#include <tenon/tensor.h>

enum { MOST_END_TOKENS = 64 };

typedef struct config {
  int64_t vocabulary;
  int64_t context; /* the most tokens that the model can read */
  int64_t width;
  int64_t inner_width;
  int64_t layers;
  int64_t heads;
  tn_tensor *(*activation)(tn_tensor *);
  double epsilon;
  bool scale_by_width; /* whether attention scores are divided by the root of a head's width */
  bool scale_by_depth; /* and by the layer's number, counted from 1 */
  bool tied;           /* whether the token embedding also gives the logits */
  double embedding_dropout;
  double attention_dropout;
  double residual_dropout;
  int64_t start_token; /* -1 if there is none */
  int64_t end_tokens[MOST_END_TOKENS];
  size_t end_token_count;
} config;

config read_config(const char *folder);

bool is_end_token(const config *c, int64_t token);

/* Returns `tokens`, which are contiguous, if the model has a row for each. */
tn_tensor *require_known(const config *c, tn_tensor *tokens);

/* The value of --length, which must fit the context; if that is -1, as much of `usual` as fits. */
int64_t window_length(const config *c, int64_t asked, int64_t usual);

#endif
