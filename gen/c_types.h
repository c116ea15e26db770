/* How parameters and results appear in the typed C interface. */
#ifndef TENON_GEN_C_TYPES_H
#define TENON_GEN_C_TYPES_H

#include "generator.h"

typedef struct c_type {
  tni_types types;
  const char *option; /* its tn_option_kind */
  const char *spelling;
  const char *pack; /* makes a tn_value of it */
  const char *absent;
} c_type;

/* A double that stands for any real number, and a tn_value. */
extern const c_type c_number, c_any_value;

const c_type *c_type_of(const tni_param *param);

/* Whether `param` is a field of the options. An argument that may be a tensor or a number is always
 * positional, where a macro can tell. */
bool is_option(const tni_param *param);

/* An option that takes a number or a word has a second field, NAME_name, for the word. */
bool has_name_field(const tni_param *param);

bool is_reserved_in_c(const char *name);

/* The name of a parameter or result, with an underscore after one that C or C++ may reserve. */
const char *c_safe_name(tni_compiler *compiler, const char *name);

/* Ends in a space or a star. */
const char *c_result_type(tni_compiler *compiler, const char *prefix,
                          const tni_declaration *declaration);

#endif
