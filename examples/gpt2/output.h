/* The folder in which a fine-tuned model is saved. */
#ifndef GPT2_OUTPUT_H
#define GPT2_OUTPUT_H

#include <tenon/parameters.h>
#include <tenon/scope.h>

#include "options.h"

/* Makes the folder, and returns its path. It fails now, rather than after the training, if that
 * folder or the checkpoint cannot be written, or the checkpoint could not be resumed. */
const char *prepare_output(const options *o);

/* Writes the weights, and beside them the config and tokenizer of the folder `source`. */
void write_output(const tn_scope *scope, const char *folder, const char *source,
                  const tn_parameters *parameters);

#endif
