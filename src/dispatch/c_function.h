/* What the generated functions of the typed C interface are made of. Each stores its positional
 * arguments, and leaves the rest to a description of its options. */
#ifndef TENON_DISPATCH_C_FUNCTION_H
#define TENON_DISPATCH_C_FUNCTION_H

#include "dispatch/registry.h"

typedef enum tni_option_kind {
  TNI_OPTION_TENSOR,
  TNI_OPTION_BOOL,
  TNI_OPTION_OPTIONAL_BOOL,
  TNI_OPTION_INT,
  TNI_OPTION_FLOAT,
  TNI_OPTION_NUMBER, /* a double, which counts as an int if it is whole */
  TNI_OPTION_STRING,
  TNI_OPTION_NAME, /* a word that, unless NULL, replaces a later option for the same parameter */
  TNI_OPTION_DTYPE,
  TNI_OPTION_GENERATOR,
  TNI_OPTION_INTS,
  TNI_OPTION_FLOATS,
  TNI_OPTION_TENSORS,
  TNI_OPTION_VALUE
} tni_option_kind;

typedef struct tni_option {
  uint16_t offset;
  int8_t param; /* TNI_NO_PARAM for `out` */
  uint8_t kind;
} tni_option;

typedef struct tni_c_function {
  const char *name;
  tni_overload overload;
  uint32_t option_count;
  const tni_option *options;
} tni_c_function;

tn_tensor *tni_call_for_tensor(const tni_c_function *function, tn_value *args, const void *options);
tn_tensors tni_call_for_list(const tni_c_function *function, tn_value *args, const void *options);
tn_ints tni_call_for_ints(const tni_c_function *function, tn_value *args, const void *options);
tn_value tni_call_for_number(const tni_c_function *function, tn_value *args, const void *options);
void tni_call_for_several(const tni_c_function *function, tn_value *args, const void *options,
                          tn_tensor **results);

/* A negative count is an absent list. */
static inline tn_value tni_pack_ints(tn_ints list) {
  return list.count < 0 ? tn_value_of_tag(TN_TAG_NONE) : tn_value_ints(list.data, list.count);
}

static inline tn_value tni_pack_floats(tn_floats list) {
  return list.count < 0 ? tn_value_of_tag(TN_TAG_NONE) : tn_value_floats(list.data, list.count);
}

static inline tn_value tni_pack_tensors(tn_tensors list) {
  return list.count < 0 ? tn_value_of_tag(TN_TAG_NONE) : tn_value_tensors(list.data, list.count);
}

#endif
