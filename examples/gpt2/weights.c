#include "weights.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tenon/tenon.h>

#include "failure.h"

#define BODY "transformer."
#define EMBEDDING BODY "wte.weight"
#define UNEMBEDDING "lm_head.weight"

typedef struct loader {
  const char *folder;
  tn_file *file;
  const char *device;
  const char *format;        /* to pack in, for inference on the CPU */
  tn_parameters *parameters; /* for training */
  int64_t rank;
} loader;

/* Text by value, for names, which are all short. */
typedef struct label {
  char text[128];
} label;

static label joined(const char *first, const char *second) {
  label l;
  snprintf(l.text, sizeof l.text, "%.80s%s", first, second);
  return l;
}

static label layer_name(int64_t layer, const char *part) {
  label l;
  snprintf(l.text, sizeof l.text, BODY "h.%d.%s", (int)layer, part);
  return l;
}

static label describe(tn_ints sizes) {
  label l = {""};
  for (int i = 0; i < sizes.count; i++) {
    size_t used = strlen(l.text);
    snprintf(l.text + used, sizeof l.text - used, "%s%lld", i ? ", " : "",
             (long long)sizes.data[i]);
  }
  return l;
}

/* What the file calls `name`, with or without the prefix; NULL if it has no such tensor. */
static const char *stored_name(const loader *l, const char *name) {
  const tn_dict *contents = tn_file_contents(l->file);
  if (tn_dict_find(contents, name)) return name;
  if (strncmp(name, BODY, strlen(BODY)) == 0) name += strlen(BODY);
  return tn_dict_find(contents, name) ? name : NULL;
}

/* In the file's dtype. */
static tn_tensor *read_tensor(const loader *l, const char *name, tn_ints sizes) {
  const char *stored = stored_name(l, name);
  if (!stored) fail("%s: the weights lack %s", l->folder, name);
  const tn_tensor *found = tn_dict_find(tn_file_contents(l->file), stored);
  label actual = describe(tn_tensor_sizes(found));
  label expected = describe(sizes);
  if (strcmp(actual.text, expected.text) != 0) {
    fail("%s: %s is [%s], but config.json makes it [%s]", l->folder, stored, actual.text,
         expected.text);
  }
  tn_dtype dtype = tn_tensor_dtype(found);
  if (dtype < TN_FLOAT16 || dtype > TN_FLOAT64) {
    fail("%s: %s is %s, but must be floating", l->folder, stored, tn_dtype_name(dtype));
  }
  return tn_file_read(l->file, stored);
}

/* Frees `t` at once, so that at most two forms of one tensor are ever in memory. */
static tn_tensor *replace(tn_tensor *t, tn_tensor *replacement) {
  tn_drop(t);
  tn_empty_cache();
  return replacement;
}

static tn_tensor *as_float32(const loader *l, const char *name, tn_tensor *t) {
  t = replace(t, tn_to_device(t, l->device, TN_FLOAT32));
  if (!l->parameters) return t;
  t = replace(t, tn_contiguous(t));
  return tn_requires_grad_(tn_parameters_add(l->parameters, name, t), l->rank == 0);
}

static tn_tensor *as_matrix(const loader *l, const char *name, tn_tensor *t) {
  if (!l->format) return as_float32(l, name, t);
  t = replace(t, tn_to(t, TN_FLOAT32));
  return replace(t, tn_pack_weight(t, l->format));
}

static tn_tensor *load_vector(const loader *l, label name, int64_t size) {
  return as_float32(l, name.text, read_tensor(l, name.text, TN_INTS(size)));
}

static norm load_norm(const loader *l, label name, int64_t width) {
  tn_tensor *weight = load_vector(l, joined(name.text, ".weight"), width);
  return (norm){weight, load_vector(l, joined(name.text, ".bias"), width)};
}

/* GPT-2's files hold these weights transposed. */
static linear load_linear(const loader *l, label name, int64_t inputs, int64_t outputs) {
  label weight = joined(name.text, ".weight");
  tn_tensor *stored = read_tensor(l, weight.text, TN_INTS(inputs, outputs));
  linear layer = {.weight = as_matrix(l, weight.text, replace(stored, tn_t(stored)))};
  layer.bias = load_vector(l, joined(name.text, ".bias"), outputs);
  if (l->rank) {
    double bound = 1 / sqrt((double)inputs);
    layer.down = tn_parameters_create(l->parameters, joined(weight.text, ".down").text,
                                      TN_INTS(l->rank, inputs), .init = "uniform", .a = -bound,
                                      .b = bound, .device = l->device);
    layer.up = tn_parameters_create(l->parameters, joined(weight.text, ".up").text,
                                    TN_INTS(outputs, l->rank), .device = l->device);
  }
  return layer;
}

static block load_block(const loader *l, const model *m, int64_t i) {
  const config *c = &m->config;
  block b = {.model = m, .attention_scale = 1};
  if (c->scale_by_width) b.attention_scale /= sqrt((double)c->width / (double)c->heads);
  if (c->scale_by_depth) b.attention_scale /= (double)(i + 1);
  b.attention_norm = load_norm(l, layer_name(i, "ln_1"), c->width);
  b.query_key_value = load_linear(l, layer_name(i, "attn.c_attn"), c->width, 3 * c->width);
  b.attention_output = load_linear(l, layer_name(i, "attn.c_proj"), c->width, c->width);
  b.mlp_norm = load_norm(l, layer_name(i, "ln_2"), c->width);
  b.mlp_input = load_linear(l, layer_name(i, "mlp.c_fc"), c->width, c->inner_width);
  b.mlp_output = load_linear(l, layer_name(i, "mlp.c_proj"), c->inner_width, c->width);
  return b;
}

/* A file may hold a tied embedding under either of its names, or both. */
static tn_tensor *read_tied(const loader *l, tn_ints sizes) {
  if (!stored_name(l, UNEMBEDDING)) return read_tensor(l, EMBEDDING, sizes);
  tn_tensor *table = read_tensor(l, UNEMBEDDING, sizes);
  if (!stored_name(l, EMBEDDING)) return table;
  tn_tensor *twin = read_tensor(l, EMBEDDING, sizes);
  if (!tn_equal(table, twin).integer && !tn_tensor_error(table) && !tn_tensor_error(twin)) {
    fail("%s: " UNEMBEDDING " differs from the embedding, but config.json has them tied; "
         "set tie_word_embeddings to false",
         l->folder);
  }
  return replace(twin, table);
}

/* Rounding the embedding as it is would spoil the logits, since the final norm makes a few columns
 * count many times more than the rest. So those are magnified, once the mean row is taken out. */
static embedding as_embedding(const loader *l, const model *m, const char *name, tn_tensor *t) {
  bool exact = !l->format || strcmp(l->format, "float32") == 0 ||
               (strcmp(l->format, "bfloat16") == 0 && tn_tensor_dtype(t) == TN_BFLOAT16);
  if (exact) return (embedding){.table = as_matrix(l, name, t)};
  t = replace(t, tn_to(t, TN_FLOAT32));
  embedding e = {.mean = tn_mean(t, .dim = TN_INTS(0), .keepdim = true),
                 .scale = tn_reciprocal(tn_clamp_min(tn_abs(m->final_norm.weight), 1))};
  tn_drop(tn_sub_(t, e.mean));
  tn_drop(tn_div_(t, e.scale));
  e.table = as_matrix(l, name, t);
  return e;
}

/* These are the largest, so they are read while memory is still empty. */
static void load_embeddings(const loader *l, model *m) {
  const config *c = &m->config;
  tn_ints sizes = TN_INTS(c->vocabulary, c->width);
  if (c->tied) {
    m->token_embedding = m->unembedding = as_embedding(l, m, EMBEDDING, read_tied(l, sizes));
  } else {
    m->unembedding = as_embedding(l, m, UNEMBEDDING, read_tensor(l, UNEMBEDDING, sizes));
    m->token_embedding = as_embedding(l, m, EMBEDDING, read_tensor(l, EMBEDDING, sizes));
  }
  const char *name = BODY "wpe.weight";
  m->position_embedding = as_float32(l, name, read_tensor(l, name, TN_INTS(c->context, c->width)));
}

static model *load(loader l, config c) {
  tn_error *error = NULL;
  tn_file_options options = {TN_FILE_FIELDS, .mapping = TN_MAP_NOTHING};
  l.file = tn_file_open(l.folder, &options, &error);
  if (!l.file) fail("%s", tn_error_message(error));
  if (stored_name(&l, layer_name(c.layers, "ln_1.weight").text)) {
    fail("%s: the weights have more layers than the n_layer of config.json", l.folder);
  }
  model *m = allocate(1, sizeof *m);
  m->config = c;
  m->device = l.device;
  m->blocks = allocate(c.layers, sizeof(block));
  m->final_norm = load_norm(&l, joined(BODY, "ln_f"), c.width);
  load_embeddings(&l, m);
  for (int64_t i = 0; i < c.layers; i++)
    m->blocks[i] = load_block(&l, m, i);
  tn_file_close(l.file);
  return m;
}

model *load_for_inference(const options *o, config c) {
  const char *type = o->weights;
  c.embedding_dropout = c.attention_dropout = c.residual_dropout = 0;
  const char *format = !strcmp(type, "f32") ? "float32" : !strcmp(type, "bf16") ? "bfloat16" : type;
  if (strcmp(o->device, "cpu") != 0) format = NULL;
  return load((loader){.folder = o->folder, .device = o->device, .format = format}, c);
}

model *load_for_training(const options *o, config c, tn_parameters *parameters) {
  return load(
      (loader){.folder = o->folder, .device = o->device, .parameters = parameters, .rank = o->lora},
      c);
}

void free_model(model *m) {
  free(m->blocks);
  free(m);
}
