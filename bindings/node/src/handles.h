/* The tensors and generators that JavaScript objects own.
 *
 * Node runs finalisers only between turns of the event loop, so a synchronous loop would never free
 * anything by them. Instead each object has a slot here, with a weak reference, and calls sweep up
 * the slots whose objects the collector has taken. */
#ifndef TENON_NODE_HANDLES_H
#define TENON_NODE_HANDLES_H

#include "addon.h"

/* What an object is. The classes of lib/numbers.js hold these codes in place of a slot. */
typedef enum tnjs_kind {
  TNJS_COMPLEX = -2,
  TNJS_FLOAT = -1,
  TNJS_OTHER,
  TNJS_TENSOR,
  TNJS_GENERATOR,
  TNJS_DISPOSED
} tnjs_kind;

/* All of these hold the number of a slot that they do not own. */
#define TNJS_IS_DISPOSED "has been disposed of, or is a proxy or a copy of the object"

/* Borrowed from the object, which any JavaScript that runs may dispose of. */
typedef struct tnjs_contents {
  tnjs_kind kind;
  tn_tensor *tensor;
  tn_generator *generator;
  struct tnjs_loan *loan; /* that the tensor's elements lie in, or NULL */
  int32_t slot;
} tnjs_contents;

struct tnjs_handles *tnjs_new_handles(void);
void tnjs_free_handles(tnjs *js);

bool tnjs_open(tnjs *js, napi_value value, tnjs_contents *contents);

/* The same for what must be a tensor, and which messages call `what`. */
bool tnjs_open_tensor(tnjs *js, const char *what, napi_value value, tnjs_contents *contents);

/* A new object, which takes over `tensor`. An error tensor is thrown. */
napi_value tnjs_wrap(tnjs *js, tn_tensor *tensor, struct tnjs_loan *loan);

/* Has `object` take over `generator`, and gives the slot that it must hold. */
napi_value tnjs_adopt_generator(tnjs *js, napi_value object, tn_generator *generator);

#endif
