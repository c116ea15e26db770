/* The ResNets of He et al. (2015), with the names that timm and torchvision give their weights. */
#ifndef RESNET_MODEL_H
#define RESNET_MODEL_H

#include <tenon/tenon.h>

/* A convolution, with the batch normalisation that follows it folded in. */
typedef struct resnet_layer {
  tn_tensor *filters, *bias;
  int64_t stride;
} resnet_layer;

typedef struct resnet_block {
  resnet_layer layers[3];
  resnet_layer shortcut; /* has no filters where it is the identity */
} resnet_block;

enum { RESNET_MOST_BLOCKS = 50 };

typedef struct resnet {
  int depth, count; /* of a block's layers, and of the blocks */
  resnet_layer stem;
  resnet_block blocks[RESNET_MOST_BLOCKS];
  tn_tensor *classifier, *classifier_bias;
} resnet;

/* Whether `architecture`, as timm names it, is one that resnet_prepare takes. */
bool resnet_is_known(const char *architecture);

/* The tensors of `net`, and any error, belong to the open scope, or are borrowed from `weights`. */
void resnet_prepare(resnet *net, const tn_dict *weights, const char *architecture);

/* From normalised images [batch, 3, height, width] to [batch, classes]. */
tn_tensor *resnet_logits(const resnet *net, tn_tensor *images);

#endif
