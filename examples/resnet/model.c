#include "model.h"

#include <stdio.h>
#include <string.h>

enum { STAGES = 4 };

typedef struct design {
  const char *name;
  int depth; /* of a block, in convolutions */
  int blocks[STAGES];
} design;

static const design designs[] = {
    {"resnet18", 2, {2, 2, 2, 2}},   {"resnet34", 2, {3, 4, 6, 3}},   {"resnet50", 3, {3, 4, 6, 3}},
    {"resnet101", 3, {3, 4, 23, 3}}, {"resnet152", 3, {3, 8, 36, 3}},
};

static const design *design_of(const char *architecture) {
  for (size_t i = 0; i < sizeof designs / sizeof designs[0]; i++)
    if (strcmp(designs[i].name, architecture) == 0) return &designs[i];
  return NULL;
}

bool resnet_is_known(const char *architecture) {
  return design_of(architecture) != NULL;
}

/* The weights whose names start with a prefix. */
typedef struct part {
  const tn_dict *weights;
  char prefix[32];
} part;

static tn_tensor *get(const part *within, const char *layer, const char *field) {
  char name[96];
  snprintf(name, sizeof name, "%s%s.%s", within->prefix, layer, field);
  return tn_to(tn_dict_get(within->weights, name), TN_FLOAT32);
}

/* At inference, batch normalisation is a factor and an addend for each filter. */
static resnet_layer fold(const part *p, const char *conv, const char *norm, int64_t stride) {
  const double epsilon = 1e-5;
  tn_tensor *filters = get(p, conv, "weight");
  tn_tensor *factors =
      tn_div(get(p, norm, "weight"), tn_sqrt(tn_add(get(p, norm, "running_var"), epsilon)));
  return (resnet_layer){tn_mul(filters, tn_view(factors, TN_INTS(-1, 1, 1, 1))),
                        tn_sub(get(p, norm, "bias"), tn_mul(get(p, norm, "running_mean"), factors)),
                        stride};
}

static resnet_block prepare_block(const part *p, int depth, int64_t stride) {
  resnet_block block = {0};
  block.layers[0] = fold(p, "conv1", "bn1", depth == 2 ? stride : 1);
  block.layers[1] = fold(p, "conv2", "bn2", depth == 2 ? 1 : stride);
  if (depth == 3) block.layers[2] = fold(p, "conv3", "bn3", 1);
  if (stride > 1 || tn_tensor_size(block.layers[depth - 1].filters, 0) !=
                        tn_tensor_size(block.layers[0].filters, 1))
    block.shortcut = fold(p, "downsample.0", "downsample.1", stride);
  return block;
}

void resnet_prepare(resnet *net, const tn_dict *weights, const char *architecture) {
  const design *plan = design_of(architecture);
  const part top = {weights, ""};
  *net = (resnet){.depth = plan->depth, .stem = fold(&top, "conv1", "bn1", 2)};
  for (int stage = 0; stage < STAGES; stage++) {
    for (int i = 0; i < plan->blocks[stage]; i++) {
      part p = top;
      snprintf(p.prefix, sizeof p.prefix, "layer%d.%d.", stage + 1, i);
      net->blocks[net->count++] = prepare_block(&p, net->depth, stage > 0 && i == 0 ? 2 : 1);
    }
  }
  net->classifier = get(&top, "fc", "weight");
  net->classifier_bias = get(&top, "fc", "bias");
}

/* Keeps the size of `x`, but for the stride. */
static tn_tensor *convolve(const resnet_layer *layer, tn_tensor *x) {
  return tn_conv2d(x, layer->filters, .bias = layer->bias, .stride = TN_INTS(layer->stride),
                   .padding = TN_INTS(tn_tensor_size(layer->filters, -1) / 2));
}

/* Only the result outlives the block, so the next one works in memory that is still in the cache.
 */
static tn_tensor *run_block(const resnet_block *block, int depth, tn_tensor *x) {
  tn_tensor *y = convolve(&block->layers[0], x);
  for (int i = 1; i < depth; i++) {
    tn_tensor *hidden = y;
    y = convolve(&block->layers[i], tn_relu_(hidden));
    tn_drop(hidden);
  }
  tn_tensor *shortcut = block->shortcut.filters ? convolve(&block->shortcut, x) : x;
  y = tn_relu_(tn_add_(y, shortcut));
  if (shortcut != x) tn_drop(shortcut);
  tn_drop(x);
  return y;
}

/* Every layer keeps the channels last, where a convolution can read its pixels in place. Pooling
 * commutes with relu, and leaves it a quarter of the work. */
tn_tensor *resnet_logits(const resnet *net, tn_tensor *images) {
  tn_tensor *x = convolve(&net->stem, tn_contiguous(images, .memory_format = "channels_last"));
  x = tn_relu_(tn_max_pool2d(x, TN_INTS(3), .stride = TN_INTS(2), .padding = TN_INTS(1)));
  for (int i = 0; i < net->count; i++)
    x = run_block(&net->blocks[i], net->depth, x);
  x = tn_mean(x, .dim = TN_INTS(2, 3));
  return tn_linear(x, net->classifier, .bias = net->classifier_bias);
}
