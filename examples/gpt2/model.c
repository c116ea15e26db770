#include "model.h"

#include <tenon/tenon.h>

static tn_tensor *apply(const linear *l, tn_tensor *x) {
  tn_tensor *y = tn_linear(x, l->weight, .bias = l->bias);
  return l->down ? tn_add(y, tn_linear(tn_linear(x, l->down), l->up)) : y;
}

static tn_tensor *normalise(const config *c, const norm *n, tn_tensor *x) {
  return tn_layer_norm(x, TN_INTS(c->width), .weight = n->weight, .bias = n->bias,
                       .eps = c->epsilon);
}

/* All are [batch, heads, time, head width]. */
static tn_tensor *attend(const block *b, tn_tensor *query, tn_tensor *key, tn_tensor *value) {
  if (!b->keys) {
    return tn_scaled_dot_product_attention(query, key, value, .is_causal = true,
                                           .scale = b->attention_scale,
                                           .dropout_p = b->model->config.attention_dropout);
  }
  int64_t start = b->model->cached;
  return tn_kv_cache_attention(query, tn_kv_cache_write_(b->keys, key, start),
                               tn_kv_cache_write_(b->values, value, start),
                               start + tn_tensor_size(query, 2), .scale = b->attention_scale);
}

static tn_tensor *attention(const config *c, const block *b, tn_tensor *x) {
  tn_tensor *heads = tn_unflatten(apply(&b->query_key_value, x), -1, TN_INTS(3, c->heads, -1));
  tn_tensors parts = tn_unbind(tn_permute(heads, TN_INTS(2, 0, 3, 1, 4)));
  if (parts.count != 3) return heads; /* the scope has the failure */
  tn_tensor *mixed = attend(b, parts.data[0], parts.data[1], parts.data[2]);
  return apply(&b->attention_output, tn_flatten(tn_transpose(mixed, 1, 2), .start_dim = 2));
}

static tn_tensor *mlp(const config *c, const block *b, tn_tensor *x) {
  return apply(&b->mlp_output, c->activation(apply(&b->mlp_input, x)));
}

/* It has the form of a tn_segment, so that it can be recomputed. */
static tn_tensor *transform(tn_tensors inputs, void *context) {
  const block *b = context;
  const config *c = &b->model->config;
  double p = c->residual_dropout;
  tn_tensor *x = inputs.data[0];
  x = tn_add(x, tn_nn_dropout(attention(c, b, normalise(c, &b->attention_norm, x)), .p = p));
  return tn_add(x, tn_nn_dropout(mlp(c, b, normalise(c, &b->mlp_norm, x)), .p = p));
}

static tn_tensor *embed(const model *m, tn_tensor *tokens) {
  const embedding *e = &m->token_embedding;
  tn_tensor *rows = tn_embedding(tn_to_device(tokens, m->device), e->table);
  if (e->mean) rows = tn_addcmul(e->mean, rows, e->scale);
  tn_tensor *positions = tn_narrow(m->position_embedding, 0, m->cached, tn_tensor_size(tokens, 1));
  return tn_nn_dropout(tn_add(rows, positions), .p = m->config.embedding_dropout);
}

tn_tensor *states_of(model *m, tn_tensor *tokens) {
  tn_tensor *x = tn_keep(embed(m, tokens));
  for (block *b = m->blocks; b < m->blocks + m->config.layers; b++) {
    tn_scope *scope = tn_scope_open(); /* frees the block's temporaries for the next one to use */
    tn_tensor *input = x;
    x = tn_keep(m->recompute ? tn_recompute(transform, TN_TENSORS(input), b)
                             : transform(TN_TENSORS(input), b));
    tn_release(input);
    tn_scope_close(scope);
  }
  if (m->blocks->keys) m->cached += tn_tensor_size(tokens, 1);
  tn_tensor *states = normalise(&m->config, &m->final_norm, x);
  tn_release(x);
  return states;
}

tn_tensor *logits_of(const model *m, tn_tensor *states) {
  const embedding *e = &m->unembedding;
  if (!e->mean) return tn_linear(states, e->table);
  return tn_add_(tn_linear(tn_mul(states, e->scale), e->table), tn_linear(states, e->mean));
}

tn_tensor *loss_of(model *m, tn_tensor *windows) {
  int64_t time = tn_tensor_size(windows, 1) - 1;
  tn_tensor *logits = logits_of(m, states_of(m, tn_narrow(windows, 1, 0, time)));
  return tn_cross_entropy(tn_flatten(logits, .end_dim = 1),
                          tn_flatten(tn_to_device(tn_narrow(windows, 1, 1, time), m->device)));
}

void add_caches(model *m, int64_t capacity) {
  const config *c = &m->config;
  for (block *b = m->blocks; b < m->blocks + c->layers; b++) {
    b->keys = tn_empty(TN_INTS(1, c->heads, capacity, c->width / c->heads), .device = m->device);
    b->values = tn_empty_like(b->keys);
  }
}
