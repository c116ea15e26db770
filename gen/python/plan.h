/* Turns the shape and dtype rules of an entry into variants, from the narrowest to the widest.
 *
 * A tensor of unknown rank matches every pattern of axes. So wherever the result's axes depend on
 * which pattern matches, a variant for `_Bare`, which only such a tensor matches, comes first.
 * Broadcasts and products end without a variant for all calls: what none matches is a mistake.
 *
 * mypy solves type variables from a call's context first, so `wants_batch(sum(x, 0))` matches no
 * precise variant, and would pass by the widest. A variant that is `is_wrong` takes such calls
 * before that. A method seldom needs one, since its receiver has settled the variables. */
#ifndef TENON_GEN_PYTHON_PLAN_H
#define TENON_GEN_PYTHON_PLAN_H

#include "python/stubs.h"

enum { MAX_RANK = 5 };

extern const char *const letters[MAX_RANK];

typedef struct plan {
  const form *form;
  tni_compiler *compiler;
  int32_t params[TNI_MAX_OPERANDS]; /* of the shape rule */
  int32_t count;
  tni_dtype_typing dtype;
  tni_list variants;
} plan;

const tni_param *param_at(const plan *plan, int32_t index);
void add(plan *plan, variant model);
void add_wrong(plan *plan, variant model);

/* Narrows a parameter to `type`, which may or may not include its default. */
void pin(variant *variant, int32_t index, const char *type, bool has_default);

void give_axes(variant *variant, int32_t index, const char *axes);
const char *joined(const plan *plan, const char *first, const char *second);

/* The letters from `first` up to `end`. */
const char *run_of(const plan *plan, int32_t first, int32_t end);

bool may_be_number(const plan *plan, int32_t index);

/* Whether the receiver gives _R its value before the other operands are seen. */
bool is_settled(const plan *plan);

/* Has `variant` take only the calls whose dtype it can tell, and says whether there are any. */
bool tie(const plan *plan, variant *variant);

/* Adds `model` with its dtype, and then for operands that disagree. A given dtype is left to a
 * later variant. */
void add_typed(plan *plan, variant model);

/* The same, but takes a given dtype too. */
void add_complete(plan *plan, variant model);

/* For every call, with the dtype if that costs no further overload. */
void add_general(plan *plan, variant model);

void add_bare(plan *plan, int32_t index);
variant mapping(const plan *plan, const char *axes, const char *result_axes);

/* The start of a wrong variant for the calls on a known rank. */
variant ranked(const plan *plan);

bool is_function(const plan *plan);

/* For an operand that may be something other than a tensor. */
void add_without_tensor(plan *plan, int32_t index);

bool defaults_to(const tni_param *param, int64_t value);

/* Narrows a dim to `value`, and to `synonym` unless that is the same. */
void pin_dim(const plan *plan, variant *variant, int32_t index, int value, int synonym);

void pin_axis(const plan *plan, variant *variant, int32_t index, const char *letter);

/* An axis of unknown name would match any name, so where there is one at `place`, a search by name
 * ends with unknown axes. Only Any is a Never. */
variant unknown_at(const plan *plan, int32_t place);

/* The variants for each family of rules. */
void plan_broadcast(plan *plan);
void plan_matmul(plan *plan);
void plan_linear(plan *plan);
void plan_reduction(plan *plan);
void plan_rearrangement(plan *plan, tni_shape_rule rule);

#endif
