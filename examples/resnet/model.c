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

/* A convolution that keeps its input's size but for the stride, and then batch normalisation. */
static tn_tensor *convolve(const part *p, const char *conv, const char *norm, tn_tensor *x,
                           int64_t stride) {
  tn_tensor *filters = get(p, conv, "weight");
  x = tn_conv2d(x, filters, .stride = TN_INTS(stride),
                .padding = TN_INTS(tn_tensor_size(filters, -1) / 2));
  return tn_batch_norm(x, get(p, norm, "running_mean"), get(p, norm, "running_var"),
                       .weight = get(p, norm, "weight"), .bias = get(p, norm, "bias"));
}

static tn_tensor *block(const part *p, int depth, tn_tensor *x, int64_t stride) {
  tn_tensor *y = tn_relu_(convolve(p, "conv1", "bn1", x, depth == 2 ? stride : 1));
  y = convolve(p, "conv2", "bn2", y, depth == 2 ? 1 : stride);
  if (depth == 3) y = convolve(p, "conv3", "bn3", tn_relu_(y), 1);
  if (stride > 1 || tn_tensor_size(y, 1) != tn_tensor_size(x, 1))
    x = convolve(p, "downsample.0", "downsample.1", x, stride);
  return tn_relu_(tn_add_(y, x));
}

tn_tensor *resnet_logits(const tn_dict *weights, const char *architecture, tn_tensor *images) {
  const design *net = design_of(architecture);
  const part top = {weights, ""};
  tn_tensor *x = tn_relu_(convolve(&top, "conv1", "bn1", images, 2));
  x = tn_max_pool2d(x, TN_INTS(3), .stride = TN_INTS(2), .padding = TN_INTS(1));
  for (int stage = 0; stage < STAGES; stage++) {
    for (int i = 0; i < net->blocks[stage]; i++) {
      part p = top;
      snprintf(p.prefix, sizeof p.prefix, "layer%d.%d.", stage + 1, i);
      x = block(&p, net->depth, x, stage > 0 && i == 0 ? 2 : 1);
    }
  }
  x = tn_mean(x, .dim = TN_INTS(2, 3));
  return tn_linear(x, get(&top, "fc", "weight"), .bias = get(&top, "fc", "bias"));
}
