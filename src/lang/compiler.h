/* The front end: from the text of a table to checked entries.
 *
 * Text is cut into tokens (lexer.c), templates are expanded (templates.c), and each entry is parsed
 * into a declaration (parse_*.c). Once all names are known (names.c), bodies are checked
 * (check_*.c), missing gradients derived (derive.c), and formulas lowered (formula.c).
 *
 * A user's text is also restricted (admit.c, limits.c) and optimised (fuse.c).
 *
 * All its memory is in one arena, so the first mistake simply jumps back to tni_compile. */
#ifndef TENON_LANG_COMPILER_H
#define TENON_LANG_COMPILER_H

#include <setjmp.h>

#include "base/arena.h"
#include "base/error.h"
#include "lang/known.h"

enum {
  TNI_MAX_NESTING = 200,
  TNI_LONGEST_TEXT = 1 << 20,
  TNI_LONGEST_NAME = 200,
  TNI_LONGEST_STRING = 4096
};

typedef struct tni_source {
  const char *file;
  const char *text;
  size_t length;
} tni_source;

/* A growing list of pointers, in the arena. */
typedef struct tni_list {
  void **items;
  int32_t count, capacity;
  struct tni_list_index *index; /* made by tni_position_in, for a long list */
} tni_list;

typedef enum tni_token_kind {
  TNI_TOKEN_END,
  TNI_TOKEN_NAME,
  TNI_TOKEN_NUMBER,
  TNI_TOKEN_STRING,
  TNI_TOKEN_DOC,
  TNI_TOKEN_SYMBOL
} tni_token_kind;

typedef struct tni_token {
  tni_token_kind kind;
  const char *text; /* without quotes, or the mark of a description */
  tni_place place;
  bool starts_line, follows_space;
} tni_token;

/* The `code` of an unchecked call of `pow` that was written with "**". */
enum { TNI_AS_POWER = 1 };

/* A let, check or do, or a clause about names, as written. */
typedef struct tni_statement {
  const tni_place *place;
  tni_list names; /* of a let */
  tni_step step;
  tni_naming naming;
} tni_statement;

/* The clauses of an entry or of one of its cases, as written. */
typedef struct tni_clauses {
  const tni_place *place;
  tni_case form; /* with unchecked expressions */
  bool has_rule;
  tni_list statements;
  tni_list backwards; /* keywords: a parameter's name and its gradient */
} tni_clauses;

typedef struct tni_example {
  const tni_expr *call;     /* once checked, with an item or NULL for each parameter */
  const tni_expr *expected; /* may be NULL */
  const char *text;
} tni_example;

/* A parameter of an entry, as its layer takes it. */
typedef struct tni_layer_param {
  const char *name;
  tni_param param;       /* with the layer's default */
  const char *otherwise; /* the earlier setting that stands in for none, or NULL */
} tni_layer_param;

/* A `module` clause: a class whose constructor takes `settings`, and whose calls take `inputs`. */
typedef struct tni_layer {
  const char *name; /* NULL if there is no such clause */
  tni_list settings, inputs;
  bool takes_mode; /* as the parameter `training` */
} tni_layer;

/* An entry, with what only the front end and the generator need. */
typedef struct tni_declaration {
  tni_entry entry; /* first, so that a callee leads back here */
  const tni_place *place;
  const char *file; /* that it stands in, though it may come from a template in another */
  const char *suffix, *c_name, *doc, *signature, *source;
  const char *param_types[TNI_MAX_PARAMS];
  const tni_place *param_places[TNI_MAX_PARAMS];
  tni_list aliases, examples;
  tni_list sparse_form_of;          /* the tokens of that clause */
  tni_list typed;                   /* those clauses: each a tni_typed_clause */
  const struct tni_typing *typings; /* for each result, once the generator has derived them */
  tni_layer layer;
  bool in_place, only_method, only_function, is_attribute, is_wrapped, is_surrogate;
  bool infers_kind;
  const struct tni_declaration *owner; /* of a part; see parts.h */
  tni_clauses own;
  tni_list cases;
  bool deriving; /* or derived */
  bool lowered;
  tni_list formulas;
} tni_declaration;

/* One of the names that an entry goes by. */
typedef struct tni_binding {
  const char *name;
  tni_declaration *declaration;
  bool in_place, is_alias;
  int32_t order;
} tni_binding;

typedef struct tni_compiler {
  const tni_known *known;  /* NULL for the built-in table */
  bool has_callbacks;      /* which do the work of the text's last entry */
  tni_declaration *served; /* that entry, once it has been parsed */
  tni_arena arena;
  tni_list declarations;
  tni_list bindings;    /* sorted by name, with overloads in the order written */
  tni_compute lowering; /* the type that a formula was last lowered for */
  tn_error *error;
  const tni_place *in_hand; /* of the entry that is being worked on */
  size_t work;              /* see tni_spend */
  tni_list readings;        /* see report.h */
  jmp_buf escape;
} tni_compiler;

typedef void tni_compiler_task(tni_compiler *compiler, void *context);

/* Reads `sources` into a `compiler` that is zeroed but for `known`, and then runs `task`, if any,
 * which may use everything here. A mistake gives "file:line:column: cause". The caller frees the
 * arena in either case. */
tn_error *tni_compile(tni_compiler *compiler, const tni_source *sources, int32_t count,
                      tni_compiler_task *task, void *context);

_Noreturn void tni_reject(tni_compiler *compiler, const tni_place *place, const char *format, ...)
    TNI_PRINTF(3);

/* Gives up with `error`, which it takes over. */
_Noreturn void tni_escape(tni_compiler *compiler, tn_error *error);

/* Runs `task`, and returns its mistake, if any, in place of giving up. */
tn_error *tni_attempt(tni_compiler *compiler, tni_compiler_task *task, void *context);

/* Counts work, and refuses a user's text once there is too much. A unit is a byte of the arena, or
 * about the time that it takes to fill one. Every loop or recursion whose length the text decides
 * must allocate or spend. */
void tni_spend(tni_compiler *compiler, size_t work);
enum { TNI_COMPARISON = 2, TNI_VISIT = 8, TNI_MOST_WORK = 128 << 20 };

/* Zeroed memory, and formatted text, in the arena. */
__attribute__((returns_nonnull)) void *tni_make(tni_compiler *compiler, size_t count, size_t bytes);
const char *tni_make_text(tni_compiler *compiler, const char *format, ...) TNI_PRINTF(2);
const char *tni_make_copy(tni_compiler *compiler, const char *text, size_t length);

void tni_append(tni_compiler *compiler, tni_list *list, const void *item);

/* Where `item` is, or -1, in a list that is only ever appended to. */
int32_t tni_position_in(tni_compiler *compiler, tni_list *list, const void *item);

/* Appends `item` unless the list has it, and says whether it did. */
bool tni_append_new(tni_compiler *compiler, tni_list *list, const void *item);

/* A copy of `model` in the arena, with a copy of its array of items. */
tni_expr *tni_make_expr(tni_compiler *compiler, tni_expr model);
const tni_expr *tni_make_literal(tni_compiler *compiler, const tni_place *place, tn_value value);

/* The expression that `expr` names, through any number of lets; otherwise `expr` itself. */
static inline const tni_expr *tni_behind_lets(const tni_expr *expr) {
  while (expr->kind == TNI_LET)
    expr = expr->items[0];
  return expr;
}

#define TNI_ITEMS(...)                                                                             \
  .items = (const tni_expr *[]){__VA_ARGS__},                                                      \
  .count = sizeof((const tni_expr *[]){__VA_ARGS__}) / sizeof(const tni_expr *)

/* Only for an entry of the text that is being compiled. */
static inline tni_declaration *tni_declaration_of(const tni_entry *entry) {
  return (tni_declaration *)entry;
}

/* The stages. */
tni_list tni_lex(tni_compiler *compiler, const tni_source *source);
void tni_expand_templates(tni_compiler *compiler, tni_list *files, int32_t count);
void tni_parse(tni_compiler *compiler, tni_list tokens);
void tni_admit_declaration(tni_compiler *compiler, tni_declaration *declaration);
void tni_bind_names(tni_compiler *compiler);
void tni_check_entry(tni_compiler *compiler, tni_declaration *declaration);
void tni_check_examples(tni_compiler *compiler, tni_declaration *declaration);
void tni_check_effects(tni_compiler *compiler, tni_declaration *declaration);
void tni_check_sparse_form(tni_compiler *compiler, tni_declaration *declaration);
void tni_derive(tni_compiler *compiler, tni_declaration *declaration);

/* Makes formulas of the chains in a user's entries, which `order` lists callees first. */
void tni_fuse(tni_compiler *compiler, tni_list order);

/* Derives and lowers an entry that the front end has made or fused. The user did not ask for that,
 * so it cannot fail: the entry goes without its formula, or without its gradient. */
void tni_settle_part(tni_compiler *compiler, tni_declaration *declaration);

/* What `target`, a parameter or partial result, receives from `formula` if that has the gradient
 * `grad`; NULL for zero. If the formula `is_result`, its value is taken from `result`. */
const tni_expr *tni_derivative_of(tni_compiler *compiler, tni_entry *entry, const tni_expr *formula,
                                  const tni_expr *target, bool is_result);

const tni_gradient *tni_derive_fold(tni_compiler *compiler, tni_declaration *declaration,
                                    const tni_case *form);

/* Refuses recursion, and whatever nests or expands too far. Returns the declarations, each after
 * those that it calls. */
tni_list tni_check_limits(tni_compiler *compiler);

/* The same for the gradients of an entry, once they are derived. */
void tni_check_gradient_limits(tni_compiler *compiler, tni_declaration *declaration);

/* The position among the bindings of the first one called `name`, or of "nn.functional.`name`";
 * -1 if there is none. */
int32_t tni_find_binding(const tni_compiler *compiler, const char *name);

/* How many overloads share the name of binding `first`. */
int32_t tni_overload_count(const tni_compiler *compiler, int32_t first);

/* The name of binding `first`, with its overloads. */
const tn_op *tni_make_op(tni_compiler *compiler, int32_t first, bool with_private);

/* What a call of `name` reaches, in this text or among the known operators; NULL if nothing. */
const tn_op *tni_find_op(tni_compiler *compiler, const char *name);

bool tni_is_method(const tni_binding *binding);

/* The C name, without "tn_", of one of an entry's names; and that of its own. */
const char *tni_c_name_of(tni_compiler *compiler, const tni_binding *binding);
const char *tni_entry_c_name(tni_compiler *compiler, const tni_declaration *declaration);

/* The JSON that docs/schema.md describes. `c_name` may be NULL. */
const char *tni_entry_schema(tni_compiler *compiler, const tni_declaration *declaration,
                             const char *c_name);

/* The dtype that an example's nested list of `numbers` has if it names none. */
tn_dtype tni_natural_dtype(tni_compiler *compiler, const tni_expr *numbers);

/* Whether a call may draw random numbers. */
bool tni_is_random(tni_compiler *compiler, const tni_entry *entry);
bool tni_may_draw(tni_compiler *compiler, const tni_expr *expr);

bool tni_compares_with_none(const tni_expr *expr);

/* Whether a call is in place, and whether anything that `expr` runs is. */
bool tni_call_writes(const tni_expr *call);
bool tni_may_write(tni_compiler *compiler, const tni_expr *expr);

/* Adds to `gradient` what its expression mentions and reads. */
void tni_find_uses(tni_compiler *compiler, const tni_expr *expr, tni_gradient *gradient);

#endif
