/* Loads a model from a Hugging Face folder. Its tensors belong to the scope that is open. */
#ifndef GPT2_WEIGHTS_H
#define GPT2_WEIGHTS_H

#include <tenon/parameters.h>

#include "model.h"

/* Packs each matrix as "f32", "bf16", "int8" or "int4", and turns dropout off. */
model *load_for_inference(const char *folder, config c, const char *type);

/* Adds the weights to `parameters`. With a `rank` above 0, they are frozen, and each linear layer
 * gets an adapter that changes nothing yet, named for the weight with ".down" and ".up". */
model *load_for_training(const char *folder, config c, tn_parameters *parameters, int64_t rank);

void free_model(model *m);

#endif
