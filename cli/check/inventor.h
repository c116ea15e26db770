/* Making up arguments from a signature. Nothing says which shapes or values an operator takes, so
 * it guesses, and then mostly varies the guesses that were accepted. Arguments are objects of
 * values by name, as the schema's examples have them. */
#ifndef TENON_CLI_CHECK_INVENTOR_H
#define TENON_CLI_CHECK_INVENTOR_H

#include <jansson.h>
#include <tenon/value.h>

enum { MOST_LANDMARKS = 32 };

typedef struct inventor {
  const json_t *params;
  tn_dtype dtype; /* of the tensors: float64 or complex128 */
  uint64_t state;
  int attempts;     /* in this dtype */
  json_t *accepted; /* arguments to vary; the caller adds to it */
  /* The numbers in the operator's text, around which it may behave differently. */
  double landmarks[MOST_LANDMARKS];
  int landmark_count;
} inventor;

/* The caller releases `accepted`. */
inventor new_inventor(const json_t *overload, uint64_t seed);

json_t *invent(inventor *inventor);

/* A copy in which floating and complex dtypes are the widest of their kind. */
json_t *in_double_precision(const json_t *arguments);

/* A copy in which the elements of such tensors have moved a little, each by its own amount. */
json_t *nudged(inventor *inventor, const json_t *arguments);

#endif
