/* What a type checker can know of a result before the call: its shape and dtype, each as one of a
 * few rules over the parameters. A rule holds for every call that succeeds without `out`.
 *
 * The generator derives these (gen/typing.h), and a `typed` clause declares what it cannot. */
#ifndef TENON_LANG_TYPING_H
#define TENON_LANG_TYPING_H

#include "lang/entry.h"

/* Each comment lists the rule's parameters. An axis may be negative, or given by name. */
typedef enum tni_shape_rule {
  TNI_UNKNOWN_SHAPE,
  TNI_SHAPE_SCALAR,    /* no axes */
  TNI_SHAPE_IDENTITY,  /* input: its axes, and their names */
  TNI_SHAPE_BROADCAST, /* two or more, of which a number or none has no axes */
  TNI_SHAPE_MATMUL,    /* left, right: as `matmul`, with its vectors and batches */
  TNI_SHAPE_LINEAR,    /* input, weight: `matmul` by the weight transposed */
  /* input, and perhaps dim, and perhaps keepdim: as `sum`. A dim of none or [] is all axes. */
  TNI_SHAPE_REDUCTION,
  TNI_SHAPE_STRICT_REDUCTION, /* input, dim, keepdim: the same, but [] is no axis */
  TNI_SHAPE_CREATION,         /* size: a list of sizes, or one */
  TNI_SHAPE_RESHAPE,          /* input, shape: in which one size may be -1 */
  TNI_SHAPE_TRANSPOSE,        /* input, dim0, dim1: those two swapped */
  TNI_SHAPE_PERMUTE,          /* input, dims */
  TNI_SHAPE_REVERSE,          /* input: all its axes in reverse */
  TNI_SHAPE_ADJOINT,          /* input: its last two axes swapped */
  TNI_SHAPE_UNSQUEEZE,        /* input, dim: with an axis of 1 there */
  /* reduction, and perhaps reduce: no axes, unless the first is "none" or the second is false */
  TNI_SHAPE_LOSS,
  TNI_SHAPE_RULE_COUNT
} tni_shape_rule;

/* As the table and the schema spell them. */
extern const char *const tni_shape_rule_names[TNI_SHAPE_RULE_COUNT];

typedef struct tni_shape_typing {
  tni_shape_rule rule;
  int32_t count;
  int8_t params[TNI_MAX_OPERANDS];
} tni_shape_typing;

/* The dtype is `override` where that is given and is not none. Otherwise it is `fixed`, if set; or
 * else `rule` applied to the promoted dtype of `params`, among which numbers and tensors without
 * axes count only for their category, as in `add`. With none of the three, it is unknown. */
typedef struct tni_dtype_typing {
  int8_t override; /* a DType parameter, or TNI_NO_PARAM */
  tn_dtype fixed;  /* or 0 */
  uint32_t params; /* a bit for each */
  uint8_t rule;    /* 0, or TNI_RULE_FLOAT, _WIDEN, _REAL, or _FLOAT with _REAL */
} tni_dtype_typing;

/* As the table spells it: "promote", "float real" and so on. */
const char *tni_dtype_rule_name(uint8_t rule);

typedef struct tni_typing {
  tni_shape_typing shape;
  tni_dtype_typing dtype;
} tni_typing;

/* A `typed` clause. What it leaves unknown is derived. */
typedef struct tni_typed_clause {
  int32_t result; /* or TNI_NO_PARAM for all */
  tni_typing typing;
} tni_typed_clause;

static inline bool tni_knows_dtype(tni_dtype_typing dtype) {
  return dtype.override != TNI_NO_PARAM || dtype.fixed || dtype.params;
}

#endif
