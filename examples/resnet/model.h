/* The ResNets of He et al. (2015), with the names that timm and torchvision give their weights. */
#ifndef RESNET_MODEL_H
#define RESNET_MODEL_H

#include <tenon/tenon.h>

/* Whether `architecture`, as timm names it, is one that resnet_logits computes. */
bool resnet_is_known(const char *architecture);

/* From normalised images [batch, 3, height, width] to [batch, classes]. */
tn_tensor *resnet_logits(const tn_dict *weights, const char *architecture, tn_tensor *images);

#endif
