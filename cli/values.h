/* What a literal means to a parameter. */
#ifndef TENON_CLI_VALUES_H
#define TENON_CLI_VALUES_H

#include <jansson.h>
#include <tenon/value.h>

/* How well a literal suits a parameter, from the best to the worst. */
typedef enum fit { EXACT, LOOSE, STRETCHED, MISFIT = 100 } fit;

typedef struct given {
  const json_t *param;   /* NULL if it goes to none */
  const json_t *literal; /* NULL if the text is no literal */
  const char *text;      /* as typed, since any text can be a string; NULL if it was not typed */
  bool is_abstract;      /* specs and symbolic sizes are allowed */
} given;

fit fit_of(const given *given);

/* Whether `literal` can be nothing but a tensor: a path, a spec or tensor(...). */
bool is_surely_tensor(const json_t *literal);

/* A misfit becomes what it looks like, for the library to refuse. Tensors belong to the scope, a
 * string to `given`, and the array of a list to the caller. */
tn_value value_of(const given *given);

void free_value(tn_value *value);

#endif
