/* An optimiser in a checkpoint: its settings and counts as JSON, and its state as tensors. */
#ifndef TENON_NN_SAVED_OPTIMIZER_H
#define TENON_NN_SAVED_OPTIMIZER_H

#include <jansson.h>

#include "nn/optimizer.h"

/* What the names of a checkpoint's tensors start with, but for those of the collection. */
#define TNI_RESERVED "tenon/"

/* Adds the state to `file`, and the rest to `description` under "optimizer". */
tn_error *tni_save_optimizer(const tn_optimizer *optimizer, tn_dict *file, json_t *description);

/* Makes a new optimiser over the same collection from what was saved of one like `model`. The
 * caller frees `*restored`, even after a failure. */
tn_error *tni_restore_optimizer(const tn_optimizer *model, const tn_dict *file, json_t *description,
                                tn_optimizer **restored);

#endif
