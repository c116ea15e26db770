/* Expressions of the table language. They never change once made, and share their parts freely. */
#ifndef TENON_LANG_EXPR_H
#define TENON_LANG_EXPR_H

#include <tenon/value.h>

#include "base/text.h"

/* A type is the set of tags that a value may have at run time. */
typedef uint16_t tni_types;
enum {
  TNI_TYPE_NONE = 1 << TN_TAG_NONE,
  TNI_TYPE_TENSOR = 1 << TN_TAG_TENSOR,
  TNI_TYPE_BOOL = 1 << TN_TAG_BOOL,
  TNI_TYPE_INT = 1 << TN_TAG_INT,
  TNI_TYPE_FLOAT = 1 << TN_TAG_FLOAT,
  TNI_TYPE_COMPLEX = 1 << TN_TAG_COMPLEX,
  TNI_TYPE_STRING = 1 << TN_TAG_STRING,
  TNI_TYPE_DTYPE = 1 << TN_TAG_DTYPE,
  TNI_TYPE_GENERATOR = 1 << TN_TAG_GENERATOR,
  TNI_TYPE_INTS = 1 << TN_TAG_INTS,
  TNI_TYPE_FLOATS = 1 << TN_TAG_FLOATS,
  TNI_TYPE_TENSORS = 1 << TN_TAG_TENSORS,
  TNI_TYPE_NUMBER = TNI_TYPE_BOOL | TNI_TYPE_INT | TNI_TYPE_FLOAT | TNI_TYPE_COMPLEX,
  TNI_TYPE_LIST = TNI_TYPE_INTS | TNI_TYPE_FLOATS | TNI_TYPE_TENSORS,
};

typedef enum tni_expr_kind {
  TNI_LITERAL,
  TNI_PARAM,     /* number `slot` */
  TNI_RESULT,    /* number `slot`, in a backward */
  TNI_GRAD,      /* of result `slot` */
  TNI_PARTIAL,   /* 0 and 1 are `a` and `b` in a combine, `total` and `count` in a finish */
  TNI_LET,       /* item 0, kept in local `slot`; `code` says that a formula takes it ready-made */
  TNI_LOOP_ITEM, /* local `slot`, which runs over item 0 */
  TNI_OPERATOR,  /* `code` is a tni_operator */
  TNI_SELECT,    /* condition, if true, if false */
  TNI_IS,        /* whether item 0 has one of the types in `slot` */
  TNI_CALL,      /* `callee`, with an item or NULL for each parameter; `code` means in place */
  TNI_BUILTIN,   /* `code` is a tni_builtin */
  TNI_PRIMITIVE, /* `code` is a tni_primitive */
  TNI_PART,      /* in a formula, the tni_part `code` of item 0, which need not be complex */
  TNI_LIST,
  TNI_FOR,     /* the loop item, the element, and perhaps a condition */
  TNI_MESSAGE, /* items to print one after another */
  /* These do not outlast checking. */
  TNI_NAME,
  TNI_FIELD,
  TNI_KEYWORD
} tni_expr_kind;

typedef enum tni_part { TNI_REAL_PART, TNI_IMAGINARY_PART, TNI_CONJUGATE } tni_part;

typedef enum tni_operator {
  TNI_DEFAULT,
  TNI_OR,
  TNI_AND,
  TNI_EQUAL,
  TNI_NOT_EQUAL,
  TNI_LESS,
  TNI_LESS_EQUAL,
  TNI_GREATER,
  TNI_GREATER_EQUAL,
  TNI_IN,
  TNI_ADD,
  TNI_SUBTRACT,
  TNI_MULTIPLY,
  TNI_DIVIDE,
  TNI_FLOOR_DIVIDE,
  TNI_REMAINDER,
  TNI_NEGATE,
  TNI_NOT,
  TNI_INDEX,
  TNI_SLICE,
  TNI_OPERATOR_COUNT
} tni_operator;

extern const char *const tni_operator_symbols[TNI_OPERATOR_COUNT];

typedef enum tni_builtin {
#define FACT(name, ...) TNI_BUILTIN_##name,
#define BUILTIN(name, ...) TNI_BUILTIN_##name,
#include "lang/builtins.def"
#undef FACT
#undef BUILTIN
  TNI_BUILTIN_COUNT
} tni_builtin;

typedef struct tni_builtin_info {
  const char *name;
  bool is_fact;
  int least, most;
  tni_types first, rest, result;
} tni_builtin_info;

extern const tni_builtin_info tni_builtins[TNI_BUILTIN_COUNT];

typedef struct tni_place {
  const char *file;
  int32_t line, column;
} tni_place;

typedef struct tni_expr {
  uint8_t kind;
  uint8_t code;
  uint16_t slot;
  uint16_t count;
  tni_types types;
  const struct tni_expr *const *items;
  const struct tni_entry *callee;
  const char *name;
  const tni_place *place; /* NULL in the built-in table */
  tn_value value;
} tni_expr;

/* What `builtin` says of `dtype`; none if it is not one that describes a dtype. */
tn_value tni_dtype_fact(tni_builtin builtin, tn_dtype dtype);

/* "a tensor or none" */
tni_phrase tni_types_phrase(tni_types types);

#endif
