/* The arguments of a call, from JavaScript's values to the library's. */
#ifndef TENON_NODE_ARGUMENTS_H
#define TENON_NODE_ARGUMENTS_H

#include "addon.h"
#include "signature.h"

/* A tensor among the arguments. It has a reference of its own, because a getter that runs while
 * later ones are read may dispose of its object. */
typedef struct tnjs_operand {
  struct tnjs_operand *next;
  napi_value object;
  tn_tensor *tensor;
  struct tnjs_loan *loan;
  bool is_out;
} tnjs_operand;

typedef struct tnjs_arguments {
  tnjs *js;
  const char *name;          /* of what is called, for messages */
  tnjs_signature *signature; /* NULL if that is no operator */
  tn_value *values;
  const char **keywords;
  int32_t count;
  tnjs_operand *operands;
  struct tnjs_block *blocks; /* of memory, once `words` is full */
  size_t words_used;
  int64_t words[128];
} tnjs_arguments;

/* Every start needs its release, whatever fails between. */
void tnjs_start_arguments(tnjs_arguments *arguments, tnjs *js, const char *name,
                          tnjs_signature *signature);
void tnjs_release_arguments(tnjs_arguments *arguments);

/* Memory that lasts until then. */
void *tnjs_reserve(tnjs_arguments *arguments, size_t count, size_t item_size);

/* Reads an operator's arguments, of which the last may be an object of keywords. The memory of the
 * tensors is then safe to use until JavaScript next runs. */
bool tnjs_read_arguments(tnjs_arguments *arguments, const napi_value *objects, size_t count);

/* Reads an array of tensors, which messages call `what`. Null is NULL, if it `may_be_null`. */
bool tnjs_read_tensors(tnjs_arguments *arguments, const char *what, napi_value array,
                       bool may_be_null, tn_tensors *tensors);

bool tnjs_check_operands(const tnjs_arguments *arguments);

#endif
