/* Fitting a node's attributes and inputs to the parameters of an entry, once for all its calls. */
#ifndef TENON_MXNET_BINDING_H
#define TENON_MXNET_BINDING_H

#include <jansson.h>

#include "dispatch/call.h"
#include "lang/op.h"
#include "mxnet/problems.h"

typedef struct tni_mx_binding {
  const tni_entry *entry;
  tn_value *args; /* converted; those for tensors are blank */
  int32_t input_count;
  int8_t *params;   /* that each input goes to */
  int32_t training; /* the parameter that gets the mode, or TNI_NO_PARAM */
} tni_mx_binding;

/* The entry `mxnet::name`, or NULL. */
const tn_op *tni_mx_find(const char *name);

/* What `Custom` calls for an `op_type`, which may be NULL. */
tn_error *tni_mx_find_custom(const char *op_type, const tn_op **op);

/* Gives each value of `attributes` that is not text the spelling that it has in JSON. */
bool tni_mx_spell_out(json_t *attributes);

/* `attributes` is an object of texts, and must outlive the binding. Returns whether all fits. */
bool tni_mx_bind(const tn_op *op, json_t *attributes, int32_t input_count, tni_arena *arena,
                 tni_mx_problems *problems, tni_mx_binding *binding);

/* Reads `text` as a value of `param`. A list goes into `arena`. */
tn_error *tni_mx_read_attribute(const tni_param *param, const char *text, tni_arena *arena,
                                tn_value *value);

/* The arguments of one call, which borrow from `inputs`. */
void tni_mx_fill(const tni_mx_binding *binding, tn_tensor *const *inputs, bool training,
                 tn_value *args);

/* Whether the binding is of `mxnet::name`, under any alias. */
bool tni_mx_is(const tni_mx_binding *binding, const char *name);

/* The argument of that name; none if the entry has no such parameter. */
tn_value tni_mx_argument(const tni_mx_binding *binding, const char *name);

/* Whether its `shape` has a 0, which in MXNet's older semantics is a size to be inferred. */
bool tni_mx_has_open_shape(const tni_mx_binding *binding);

/* The parameter that an input goes to. */
static inline const tni_param *tni_mx_param_of(const tni_mx_binding *binding, int32_t input) {
  return &binding->entry->params[binding->params[input]];
}

#endif
