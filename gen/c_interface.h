/* The typed C functions of a table, built-in or a user's, and what everything in them is called. */
#ifndef TENON_GEN_C_INTERFACE_H
#define TENON_GEN_C_INTERFACE_H

#include "c_types.h"

/* The parameters, options and results here have their names in C. */
typedef struct c_function {
  const tni_binding *binding;
  const tni_entry *entry;
  const char *name;   /* with its prefix */
  const char *result; /* its C type */
  tn_tag result_tag;  /* as in a tn_module_function */
  const char *result_names[TNI_MAX_RESULTS];
  tni_param params[TNI_MAX_PARAMS];
  tni_param options[2 * TNI_MAX_PARAMS + 1]; /* name fields, then `out` if any, then the rest */
  int32_t targets[2 * TNI_MAX_PARAMS + 1];   /* the parameter that each option sets */
  int32_t option_count, name_count;
  bool has_out;
} c_function;

/* A c_function for each public name. */
tni_list describe_c_functions(tni_compiler *compiler, const char *prefix);

/* Rejects a function whose name, or that of one of its types or macros, is reserved, is another's,
 * or is among `taken`. */
void check_c_names(tni_compiler *compiler, const tni_list *functions, tni_list taken);

/* The two halves of a header. The first needs TN_DEFAULT, and the second the first. */
void emit_c_declarations(tni_text *out, const tni_list *functions);
void emit_c_keywords(tni_text *out, const tni_list *functions);

/* Pieces of a definition: its head, the items of its tn_options, and statements that put the
 * positional arguments in `args_`. */
void emit_c_signature(tni_text *out, const c_function *function);
void emit_c_options(tni_text *out, const c_function *function);
void emit_c_arguments(tni_text *out, const c_function *function);

/* Returns the tensors in `results_` as the function's struct. */
void emit_c_return_of_several(tni_text *out, const c_function *function);

#endif
