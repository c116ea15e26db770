/* A checked entry of the table: what the front end makes, what the generator writes out as static
 * data, and what dispatch runs. docs/table.md gives the meaning of each part. */
#ifndef TENON_LANG_ENTRY_H
#define TENON_LANG_ENTRY_H

#include <tenon/error.h>

#include "base/dtype.h"
#include "lang/expr.h"

enum {
  TNI_MAX_PARAMS = 32,
  TNI_MAX_RESULTS = 8,
  TNI_MAX_OPERANDS = 16,
  TNI_MAX_CALL_DEPTH = 64,
  TNI_VARIANTS = 3, /* of a loop, one for each instruction set */
  TNI_NO_PARAM = -1
};

enum {
  TNI_KEYWORD_ONLY = 1,
  TNI_HAS_DEFAULT = 2,
  TNI_WRITTEN = 4,
  TNI_IS_MASK = 8,
  TNI_IS_DIM = 16,
  TNI_IS_SIZE = 32,
  TNI_IS_DEVICE = 64,
  TNI_IS_HINT = 128,
  TNI_VARIADIC = 256,
  TNI_HOLDS_NONE = 512, /* a list whose items may be TN_NO_INT */
  TNI_IS_NAME = 1024,
  TNI_FROM_TENSOR = 2048, /* the number or the ints may be given as a tensor */
  TNI_IS_PAIR = 4096,
  TNI_CASELESS = 8192,
  TNI_IS_INIT = 16384,
  TNI_FROM_TEXT = 32768 /* the value may be spelt in a string */
};

typedef struct tni_param {
  const char *name;
  tni_types types;
  uint16_t flags;
  int32_t choice_count;
  const char *const *choices; /* of an enum */
  tn_value fallback;
  uint8_t layouts;     /* a bit for each that it takes; none stands for strided alone */
  uint8_t dtype_group; /* the number of its `unify` clause, from 1; or 0 */
  const char *alias;   /* another keyword for it, or NULL */
} tni_param;

typedef struct tni_result {
  const char *name;
  tni_types types;
  int32_t written; /* the parameter that it is, or TNI_NO_PARAM */
} tni_result;

typedef enum tni_kind {
  TNI_NO_KIND,
  TNI_POINTWISE,
  TNI_REDUCTION,
  TNI_SCAN,
  TNI_COMPOSITE,
  TNI_NATIVE
} tni_kind;

/* A dtype rule is a set of these; the empty one is `promote`. */
enum {
  TNI_RULE_SAME = 1,
  TNI_RULE_FLOAT = 2,
  TNI_RULE_WIDEN = 4,
  TNI_RULE_BOOL = 8,
  TNI_RULE_REAL = 16,
  TNI_RULE_UNROUNDED = 32,
  TNI_RULE_NUMBERS = 64 /* every number that the formula reads takes part in promotion */
};

/* A check if it has a message; otherwise an expression to evaluate for its effects. */
typedef struct tni_step {
  const tni_expr *expr;
  const tni_expr *message;
  tn_status status;
} tni_step;

/* A `match`, `names` or `lookup` clause. Only a call that involves names evaluates it. */
typedef enum tni_naming_role { TNI_MATCH, TNI_NAMES, TNI_LOOKUP } tni_naming_role;

typedef struct tni_naming {
  const tni_expr *expr;
  tni_naming_role role;
  int32_t slot; /* the parameter of a lookup; the result that is named, or TNI_NO_PARAM for all */
} tni_naming;

typedef struct tni_namings {
  int32_t count;
  const tni_naming *items;
} tni_namings;

/* The types that loops compute in. Each has a loop for every instruction set. */
typedef enum tni_compute {
  TNI_F32,
  TNI_F64,
  TNI_C128,
  TNI_I64,
  TNI_I32,
  TNI_B8,
  TNI_COMPUTE_COUNT
} tni_compute;

/* Computes `count` elements, a multiple of the type's lanes. `data` holds the outputs and then the
 * operands, all contiguous. An operand whose bit is set in `repeated` has just one round of lanes.
 * cpu/loops.h has a use for its other bits. Returns whether an integer was divided by zero. */
typedef bool tni_loop(char *const *data, uint32_t repeated, int64_t count);

/* Runs a `combine` along `count` elements, at least one. A reduction's leaves the total in
 * `output`; a scan's fills `output`, carrying on from the element before its first. */
typedef void tni_sweep(char *output, const char *input, int64_t count);

/* A compiled formula. */
typedef struct tni_kernel {
  int32_t output_count, operand_count;
  const tni_expr *const *operands; /* where each comes from */
  uint32_t masks;                  /* the operands that are read as bools */
  bool may_fault;
  uint8_t cost; /* for one element, in additions */
  tni_loop *loops[TNI_COMPUTE_COUNT][TNI_VARIANTS];
  const struct tni_script *const *scripts; /* for each type, to interpret where there is no loop */
} tni_kernel;

/* Calls a C function with the arguments unpacked; `target` is its first argument. */
typedef tn_error *tni_thunk(void *target, const tn_value *arguments);

typedef struct tni_native {
  const tni_expr *arguments; /* a list with the function's name; NULL if there is no function */
  tni_thunk *thunk;
} tni_native;

/* Sets of parameters, results and their gradients. */
typedef uint64_t tni_uses;
#define TNI_USES_PARAM(index) ((tni_uses)1 << (index))
#define TNI_USES_RESULT(index) TNI_USES_PARAM(TNI_MAX_PARAMS + (index))
#define TNI_USES_GRAD(index) TNI_USES_RESULT(TNI_MAX_RESULTS + (index))

typedef struct tni_gradient {
  const tni_expr *expr; /* NULL if the parameter has no backward */
  tni_uses elements;    /* whose elements it reads */
  tni_uses mentions;    /* those, and the ones whose shape or dtype is enough */
  const tni_kernel *kernel;
} tni_gradient;

typedef struct tni_case {
  const tni_expr *condition; /* NULL if it always holds */
  /* If set, the next case is this one's steps fused, and this holds when that would differ. */
  const struct tni_chain *stepwise;
  tni_kind kind;
  tni_dtype_set dtypes;
  uint8_t rule;
  bool constant; /* backward none */
  bool inherits; /* the entry's own computation and gradients */
  bool portable; /* devices all */
  int32_t step_count;
  const tni_step *steps;
  tni_namings namings;
  const tni_expr *forward; /* also the map of a reduction or scan */
  const tni_expr *init, *combine, *finish;
  const tni_expr *strides;
  tni_native shape, kernel, view, body;
  tni_thunk *gpu_kernel;         /* takes the arguments of `kernel`; NULL unless it is portable */
  const tni_gradient *gradients; /* for each parameter; NULL if there is no backward at all */
  const tni_kernel *forward_kernel, *combine_kernel, *finish_kernel;
  tni_sweep *const (*sweeps)[TNI_VARIANTS]; /* for each compute type */
  struct tni_joint_gradient *joint;         /* several gradients in one pass, or NULL */
} tni_case;

/* The parameters that dispatch gives a meaning to, or TNI_NO_PARAM. */
typedef struct tni_roles {
  int8_t receiver, dim, keepdim, dtype, device, inplace, requires_grad;
} tni_roles;

typedef struct tni_entry {
  const char *name;
  tni_kind kind; /* its own, which a case may depart from */
  bool is_private;
  bool returns_views; /* which a composite's own backward merely describes */
  bool exact_out;     /* `out` must have the dtype of the result */
  bool writes;        /* to a mut parameter */
  uint8_t dtype_groups;
  tni_roles roles;
  uint32_t operands; /* the parameters that take a tensor */
  int32_t param_count, result_count, step_count, case_count, local_count;
  const tni_param *params;
  const tni_result *results;
  const tni_step *steps;
  tni_namings namings;
  const tni_case *cases;
  const char *schema; /* JSON; empty if it is built in (see tni_op_schemas); NULL while compiling */
  /* Only entries that are defined at run time have these. */
  int32_t depth, expansion; /* how deep it nests, and how many steps it has, with all it calls */
  const struct tni_callbacks *callbacks;
} tni_entry;

/* TNI_NO_PARAM if there is none. */
int32_t tni_param_named(const tni_entry *entry, const char *name);

/* The namespace that may be left out of a name, and `name` without it. */
#define TNI_FUNCTIONAL "nn.functional."
const char *tni_short_name(const char *name);

static inline tni_compute tni_compute_type(tn_dtype dtype) {
  static const uint8_t types[TNI_DTYPE_END] = {TNI_B8,  TNI_B8,   TNI_I32, TNI_I32, TNI_I32,
                                               TNI_I32, TNI_I64,  TNI_F32, TNI_F32, TNI_F32,
                                               TNI_F64, TNI_C128, TNI_C128};
  return (tni_compute)types[dtype];
}

static inline tn_dtype tni_compute_dtype(tni_compute type) {
  static const uint8_t dtypes[] = {TN_FLOAT32, TN_FLOAT64, TN_COMPLEX128,
                                   TN_INT64,   TN_INT32,   TN_BOOL};
  return (tn_dtype)dtypes[type];
}

/* A scan cannot pair up its terms, so it keeps its running value in double precision. */
static inline tni_compute tni_scan_type(tni_compute type) {
  return type == TNI_F32 ? TNI_F64 : type;
}

/* The dtype that operands promoted to `dtype` are brought to. */
static inline tn_dtype tni_common_dtype(uint8_t rule, tn_dtype dtype) {
  if (tni_is_inexact(dtype)) return dtype;
  return rule & TNI_RULE_FLOAT ? TN_FLOAT32 : rule & TNI_RULE_WIDEN ? TN_INT64 : dtype;
}

static inline tn_dtype tni_result_dtype(uint8_t rule, tn_dtype common) {
  return rule & TNI_RULE_BOOL ? TN_BOOL : rule & TNI_RULE_REAL ? tni_real_dtype(common) : common;
}

#endif
