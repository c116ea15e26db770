#include "config.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <tenon/tenon.h>

#include "failure.h"
#include "text.h"

enum { END_OF_TEXT = 50256, LARGEST_SIZE = 1 << 24, MOST_LAYERS = 4096 };

typedef struct source {
  char *path;
  json_t *json;
} source;

static _Noreturn void refuse(source s, const char *name, const char *expectation) {
  refuse_member(s.path, name, json_object_get(s.json, name), expectation);
}

/* transformers also reads a size by its `alias`, which then has the last word. */
static int64_t size(source s, const char *name, const char *alias, int64_t usual) {
  if (alias && member(s.json, alias)) name = alias;
  if (!json_object_get(s.json, name)) return usual;
  int64_t value = json_integer_value(member(s.json, name));
  if (value < 1 || value > LARGEST_SIZE) refuse(s, name, "must be a whole number from 1 to 2^24");
  return value;
}

static double fraction(source s, const char *name, double usual) {
  const json_t *json = json_object_get(s.json, name);
  double value = json ? json_number_value(json) : usual;
  if ((json && !json_is_number(json)) || value < 0 || value > 1) {
    refuse(s, name, "must be a number from 0 to 1");
  }
  return value;
}

static bool flag(source s, const char *name, bool usual) {
  const json_t *json = json_object_get(s.json, name);
  if (json && !json_is_boolean(json)) refuse(s, name, "must be true or false");
  return json ? json_is_true(json) : usual;
}

static bool says(source s, const char *name, const char *word) {
  const char *value = json_string_value(member(s.json, name));
  return value && strcmp(value, word) == 0;
}

static tn_tensor *tanh_gelu(tn_tensor *x) {
  return tn_gelu(x, .approximate = "tanh");
}

static tn_tensor *gelu(tn_tensor *x) {
  return tn_gelu(x);
}

static tn_tensor *relu(tn_tensor *x) {
  return tn_relu(x);
}

static tn_tensor *silu(tn_tensor *x) {
  return tn_silu(x);
}

static void read_activation(source s, config *c) {
  static const struct {
    const char *name;
    tn_tensor *(*function)(tn_tensor *);
  } known[] = {{"gelu_new", tanh_gelu}, {"gelu_fast", tanh_gelu}, {"gelu_pytorch_tanh", tanh_gelu},
               {"gelu", gelu},          {"relu", relu},           {"silu", silu},
               {"swish", silu}};
  const char *name = "activation_function";
  c->activation = json_object_get(s.json, name) ? NULL : tanh_gelu;
  for (size_t i = 0; i < sizeof known / sizeof known[0]; i++) {
    if (says(s, name, known[i].name)) c->activation = known[i].function;
  }
  if (!c->activation) {
    refuse(s, name, "must be gelu_new, gelu_fast, gelu_pytorch_tanh, gelu, relu, silu or swish");
  }
}

/* Here null differs from absence: it means that there is no such token. */
static int64_t token(source s, const char *name, const json_t *json) {
  if (!json) return END_OF_TEXT;
  if (json_is_null(json)) return -1;
  if (!json_is_integer(json)) refuse(s, name, "must be the number of a token");
  return json_integer_value(json);
}

static void read_special_tokens(source s, config *c) {
  c->start_token = token(s, "bos_token_id", json_object_get(s.json, "bos_token_id"));
  const char *name = "eos_token_id";
  const json_t *ends = json_object_get(s.json, name);
  c->end_token_count = json_is_array(ends) ? json_array_size(ends) : 1;
  if (c->end_token_count > MOST_END_TOKENS) refuse(s, name, "may list at most 64 tokens");
  for (size_t i = 0; i < c->end_token_count; i++) {
    c->end_tokens[i] = token(s, name, json_is_array(ends) ? json_array_get(ends, i) : ends);
  }
}

static void refuse_other_models(source s) {
  if (member(s.json, "model_type") && !says(s, "model_type", "gpt2")) {
    refuse(s, "model_type", "must be \"gpt2\"");
  }
  const char *unsupported[] = {"add_cross_attention", "pruned_heads", "quantization_config"};
  for (size_t i = 0; i < sizeof unsupported / sizeof unsupported[0]; i++) {
    const json_t *value = member(s.json, unsupported[i]);
    if (json_is_true(value) || json_object_size(value)) {
      refuse(s, unsupported[i], "that is not implemented");
    }
  }
}

config read_config(const char *folder) {
  source s = {formatted("%s/config.json", folder), NULL};
  s.json = read_json(s.path);
  refuse_other_models(s);
  config c = {.vocabulary = size(s, "vocab_size", NULL, 50257),
              .context = size(s, "n_positions", "max_position_embeddings", 1024),
              .width = size(s, "n_embd", "hidden_size", 768),
              .layers = size(s, "n_layer", "num_hidden_layers", 12),
              .heads = size(s, "n_head", "num_attention_heads", 12),
              .epsilon = fraction(s, "layer_norm_epsilon", 1e-5),
              .scale_by_width = flag(s, "scale_attn_weights", true),
              .scale_by_depth = flag(s, "scale_attn_by_inverse_layer_idx", false),
              .tied = flag(s, "tie_word_embeddings", true),
              .embedding_dropout = fraction(s, "embd_pdrop", 0.1),
              .attention_dropout = fraction(s, "attn_pdrop", 0.1),
              .residual_dropout = fraction(s, "resid_pdrop", 0.1)};
  c.inner_width = member(s.json, "n_inner") ? size(s, "n_inner", NULL, 0) : 4 * c.width;
  if (c.layers > MOST_LAYERS) fail("%s: n_layer may be at most %d", s.path, MOST_LAYERS);
  if (c.width % c.heads) fail("%s: n_embd must be a multiple of n_head", s.path);
  read_activation(s, &c);
  read_special_tokens(s, &c);
  json_decref(s.json);
  free(s.path);
  return c;
}

bool is_end_token(const config *c, int64_t token) {
  for (size_t i = 0; i < c->end_token_count; i++) {
    if (c->end_tokens[i] == token) return true;
  }
  return false;
}

tn_tensor *require_known(const config *c, tn_tensor *tokens) {
  if (tn_tensor_error(tokens)) fail("%s", tn_error_message(tn_tensor_error(tokens)));
  const int64_t *numbers = tn_tensor_data(tokens);
  for (int64_t i = 0; i < tn_tensor_numel(tokens); i++) {
    if (numbers[i] < c->vocabulary) continue;
    fail("tokenizer.json gives token %" PRId64 ", but the vocab_size of config.json is %" PRId64,
         numbers[i], c->vocabulary);
  }
  return tokens;
}

int64_t window_length(const config *c, int64_t asked, int64_t usual) {
  if (asked > c->context) {
    fail("--length is %" PRId64 ", but the model's context is %" PRId64, asked, c->context);
  }
  return asked >= 0 ? asked : usual < c->context ? usual : c->context;
}
