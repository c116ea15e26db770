/* Loads a model from a Hugging Face folder. Its tensors belong to the scope that is open. */
#ifndef GPT2_WEIGHTS_H
#define GPT2_WEIGHTS_H

#include <tenon/parameters.h>

#include "model.h"
#include "options.h"

/* Turns dropout off. On the CPU, it packs each matrix as --weights says. */
model *load_for_inference(const options *o, config c);

/* Adds the weights to `parameters`. With --lora, they are frozen, and each linear layer
 * gets an adapter that changes nothing yet, named for the weight with ".down" and ".up". */
model *load_for_training(const options *o, config c, tn_parameters *parameters);

void free_model(model *m);

#endif
