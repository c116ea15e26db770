/* Passes that rewrite the expressions of a user's entry. */
#ifndef TENON_LANG_REWRITE_H
#define TENON_LANG_REWRITE_H

#include "lang/compiler.h"

typedef struct tni_pass tni_pass;
typedef const tni_expr *tni_rewriter(tni_pass *pass, const tni_expr *expr);

struct tni_pass {
  tni_compiler *compiler;
  tni_declaration *declaration;
  bool on_gradients; /* or else on what runs forward */
  bool in_formulas;  /* too, though the survey leaves them out */
  tni_rewriter *rewrite;
  const tni_expr **lets; /* what each has become, by slot */
  int32_t *references;   /* to each, by slot; one from within a loop counts as two */
  bool in_loop;          /* the expression in hand is computed once for each item of a list */
  bool writes;           /* in the midst of an expression, where the order of calls matters */
  int32_t budget;        /* for the rewriter's own use */
};

/* Surveys the expressions, and leaves `rewrite` to be set. */
tni_pass tni_start_pass(tni_compiler *compiler, tni_declaration *declaration, bool on_gradients);

void tni_run_pass(tni_pass *pass);

/* `expr` with its items rewritten. A let is rewritten once, and keeps its slot. */
const tni_expr *tni_rewrite_items(tni_pass *pass, const tni_expr *expr);

/* Replaces calls of composites that are just pointwise steps with those steps. */
void tni_expand_calls(tni_compiler *compiler, tni_declaration *declaration, bool on_gradients);

#endif
