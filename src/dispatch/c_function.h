/* What the generated functions of the typed C interface are made of. Each stores its positional
 * arguments, and leaves the rest to a description of its options. */
#ifndef TENON_DISPATCH_C_FUNCTION_H
#define TENON_DISPATCH_C_FUNCTION_H

#include <tenon/module.h>

#include "dispatch/registry.h"

typedef struct tni_c_function {
  const char *name;
  tni_overload overload;
  uint32_t option_count;
  const tn_option *options;
} tni_c_function;

tn_tensor *tni_call_for_tensor(const tni_c_function *function, tn_value *args, const void *options);
tn_tensors tni_call_for_list(const tni_c_function *function, tn_value *args, const void *options);
tn_ints tni_call_for_ints(const tni_c_function *function, tn_value *args, const void *options);
tn_value tni_call_for_number(const tni_c_function *function, tn_value *args, const void *options);
void tni_call_for_several(const tni_c_function *function, tn_value *args, const void *options,
                          tn_tensor **results);

#endif
