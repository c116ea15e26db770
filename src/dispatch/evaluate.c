/* The evaluator. A tensor that a call returns is a temporary until the call that uses it is done,
 * or is kept to the end of the frame if a let names it. */
#include "base/memory.h"
#include "dispatch/call.h"
#include "dispatch/undecided.h"
#include "generated/entries.h"

typedef struct tni_holding {
  tn_value value;
  struct tni_holding *earlier;
} holding;

typedef struct tni_local {
  tn_value value;
  bool known;
} local;

TNI_INLINE tn_error *push(tni_frame *frame, holding **stack, tn_value value) {
  if (value.tag != TN_TAG_TENSOR && !tni_is_list(value)) return NULL;
  holding *top = tni_frame_room(frame, sizeof *top);
  if (!top) {
    tni_value_release(&value);
    return tni_out_of_memory();
  }
  *top = (holding){value, *stack};
  *stack = top;
  return NULL;
}

static inline void release_down_to(holding **stack, const holding *mark) {
  for (; *stack != mark; *stack = (*stack)->earlier) {
    if ((*stack)->value.tag == TN_TAG_TENSOR)
      tn_release((*stack)->value.tensor);
    else
      tni_value_release(&(*stack)->value);
  }
}

static bool is_held(const holding *held, const tn_value *value) {
  if (held->value.tag != value->tag) return false;
  return value->tag == TN_TAG_TENSOR ? held->value.tensor == value->tensor
                                     : held->value.ints == value->ints;
}

tn_error *tni_frame_hold(tni_frame *frame, tn_value value) {
  return push(frame, &frame->kept, value);
}

void tni_frame_drop(tni_frame *frame, tn_value value, const holding *mark) {
  for (holding **link = &frame->kept; *link != mark; link = &(*link)->earlier) {
    if (!is_held(*link, &value)) continue;
    release_down_to(link, (*link)->earlier);
    return;
  }
}

void tni_frame_release_values(tni_frame *frame) {
  release_down_to(&frame->temporaries, NULL);
  release_down_to(&frame->kept, NULL);
}

tn_error *tni_frame_yield(tni_frame *frame, tn_value *value) {
  const holding *last = frame->temporaries;
  if (!last || !is_held(last, value) || last->value.count != value->count)
    return tni_value_own(value);
  frame->temporaries = last->earlier;
  return NULL;
}

static inline tn_error *find_local(tni_frame *frame, const tni_expr *expr, local **found) {
  if (!frame->locals) {
    int32_t count = frame->entry->local_count;
    frame->locals = tni_frame_room(frame, (size_t)count * sizeof(local));
    if (!frame->locals) return tni_out_of_memory();
    for (int32_t i = 0; i < count; i++)
      frame->locals[i].known = false;
  }
  *found = &frame->locals[expr->slot];
  return NULL;
}

TNI_APART tn_error *compute_let(tni_frame *frame, const tni_expr *let, tn_value *value) {
  local *found;
  TNI_TRY(find_local(frame, let, &found));
  holding *mark = frame->temporaries;
  TNI_TRY(tni_evaluate(frame, let->items[0], value));
  *found = (local){*value, true};
  while (frame->temporaries != mark) {
    holding *moved = frame->temporaries;
    frame->temporaries = moved->earlier;
    moved->earlier = frame->kept;
    frame->kept = moved;
  }
  return NULL;
}

static tn_error *evaluate_let(tni_frame *frame, const tni_expr *let, tn_value *value) {
  if (!frame->locals || !frame->locals[let->slot].known) return compute_let(frame, let, value);
  *value = frame->locals[let->slot].value;
  return NULL;
}

/* Evaluates without a copy: `room` is used only if the value does not already lie somewhere. */
TNI_INLINE tn_error *look_at(tni_frame *frame, const tni_expr *expr, tn_value *room,
                             const tn_value **value) {
  *value = expr->kind == TNI_PARAM     ? &frame->args[expr->slot]
           : expr->kind == TNI_LITERAL ? &expr->value
                                       : room;
  return expr->kind > TNI_PARAM ? tni_evaluators[expr->kind](frame, expr, room) : NULL;
}

static inline tn_error *evaluate_items(tni_frame *frame, const tni_expr *expr, tn_value *values) {
  for (int32_t i = 0; i < expr->count; i++)
    TNI_TRY(tni_evaluate(frame, expr->items[i], &values[i]));
  return NULL;
}

static inline bool takes_only_numbers(const tni_entry *callee, const tn_value *args) {
  for (int32_t i = 0; i < callee->param_count; i++)
    if (args[i].tag == TN_TAG_TENSOR) return false;
  return callee->operands && callee->result_count == 1 &&
         callee->cases[callee->case_count - 1].kind == TNI_POINTWISE;
}

/* Replaces the numbers that are not known with ones that a loop can compute with. Returns whether
 * there were any. */
static bool replace_unknown_numbers(const tni_request *request) {
  bool any = false;
  for (tn_value *arg = request->args; arg < request->args + request->entry->param_count; arg++) {
    if (!arg->count || !tni_is_scalar(*arg)) continue;
    *arg = tni_stand_in(*arg);
    arg->count = 0;
    any = true;
  }
  return any;
}

static bool compares_sizes(const tni_request *request) {
  const tn_value *args = request->args;
  return request->entry->param_count == 2 &&
         (request->entry == &tni_entry_minimum || request->entry == &tni_entry_maximum) &&
         args[0].tag == TN_TAG_INT && args[1].tag == TN_TAG_INT && (args[0].count || args[1].count);
}

/* Makes the call, and replaces the temporaries above `mark` with its result. */
TNI_INLINE tn_error *make_call(tni_frame *frame, const tni_request *request, holding *mark,
                               tn_value *value) {
  tn_value result;
  frame->traits = 0;
  TNI_TRY(tni_invoke(frame->context, request, &result));
  release_down_to(&frame->temporaries, mark);
  *value = result;
  return push(frame, &frame->temporaries, result);
}

/* A pointwise entry that is given only numbers gives one. */
TNI_APART tn_error *call_on_numbers(tni_frame *frame, tni_request *request, holding *mark,
                                    tn_value *value) {
  if (compares_sizes(request)) {
    tni_size a = request->args[0].integer;
    tni_size b = request->args[1].integer;
    *value = tni_size_value(request->entry == &tni_entry_minimum ? tni_size_min(a, b)
                                                                 : tni_size_max(a, b));
    return NULL;
  }
  bool is_unknown = replace_unknown_numbers(request);
  request->on_numbers = request->precise = true;
  TNI_TRY(make_call(frame, request, mark, value));
  if (value->tag != TN_TAG_TENSOR) return NULL;
  TNI_TRY(tni_read_item(value->tensor, value));
  if (is_unknown) *value = tni_unknown_like(*value);
  return NULL;
}

TNI_INLINE tn_error *call(tni_frame *frame, tni_request *request, holding *mark, tn_value *value) {
  request->from_table = true;
  if (takes_only_numbers(request->entry, request->args))
    return call_on_numbers(frame, request, mark, value);
  request->precise = tni_real_dtype(frame->formula_dtype) == TN_FLOAT64;
  return make_call(frame, request, mark, value);
}

/* Expressions nest deeply, so what takes much stack stays out of the frames that recurse. */
TNI_APART tn_error *call_with(tni_frame *frame, const tni_entry *callee, const tn_value *operands,
                              int32_t count, holding *mark, tn_value *value) {
  tn_value args[TNI_MAX_PARAMS];
  for (int32_t i = 0; i < callee->param_count; i++)
    args[i] = i < count ? operands[i] : callee->params[i].fallback;
  return call(frame, &(tni_request){.entry = callee, .args = args}, mark, value);
}

/* In a formula, a comparison counts as the number 0 or 1. */
TNI_APART tn_error *count_truths(tni_frame *frame, tn_value *operand) {
  if (operand->tag == TN_TAG_BOOL) operand->tag = TN_TAG_INT;
  if (operand->tag != TN_TAG_TENSOR || operand->tensor->spec.dtype != TN_BOOL) return NULL;
  tn_value dtype = tn_value_dtype(tni_real_dtype(frame->formula_dtype));
  return call_with(frame, &tni_entry_to, TNI_VALUES(*operand, dtype), frame->temporaries, operand);
}

/* And a number counts as true unless it is 0. */
TNI_APART tn_error *find_truths(tni_frame *frame, tn_value *condition) {
  const tn_tensor *tensor = tni_as_tensor(*condition);
  if (tensor ? tensor->spec.dtype == TN_BOOL : condition->tag == TN_TAG_BOOL) return NULL;
  return call_with(frame, &tni_entry_ne, TNI_VALUES(*condition, tn_value_int(0)),
                   frame->temporaries, condition);
}

/* Gives the operands of a call in a formula the types that its loop would. */
TNI_APART tn_error *convert_truths(tni_frame *frame, const tni_entry *callee, tn_value *args) {
  const tni_case *form = &callee->cases[callee->case_count - 1];
  if (form->kind != TNI_POINTWISE || !(form->dtypes & TNI_FLOATING_DTYPES)) return NULL;
  for (int32_t i = 0; i < callee->param_count; i++) {
    if (args[i].tag != TN_TAG_TENSOR) continue;
    bool is_mask = callee->params[i].flags & TNI_IS_MASK;
    TNI_TRY(is_mask ? find_truths(frame, &args[i]) : count_truths(frame, &args[i]));
  }
  return NULL;
}

static tn_error *evaluate_call(tni_frame *frame, const tni_expr *expr, tn_value *value) {
  holding *mark = frame->temporaries;
  const tni_entry *callee = expr->callee;
  tn_value args[callee->param_count + 1];
  for (int32_t i = 0; i < callee->param_count; i++) {
    if (i < expr->count && expr->items[i])
      TNI_TRY(tni_evaluate(frame, expr->items[i], &args[i]));
    else
      args[i] = callee->params[i].fallback;
  }
  if (frame->formula_dtype) TNI_TRY(convert_truths(frame, callee, args));
  return call(frame, &(tni_request){.entry = callee, .args = args, .in_place = expr->code}, mark,
              value);
}

static const tni_entry *const operator_entries[TNI_OPERATOR_COUNT] = {
    [TNI_OR] = &tni_entry_logical_or,       [TNI_AND] = &tni_entry_logical_and,
    [TNI_NOT] = &tni_entry_logical_not,     [TNI_EQUAL] = &tni_entry_eq,
    [TNI_NOT_EQUAL] = &tni_entry_ne,        [TNI_LESS] = &tni_entry_lt,
    [TNI_LESS_EQUAL] = &tni_entry_le,       [TNI_GREATER] = &tni_entry_gt,
    [TNI_GREATER_EQUAL] = &tni_entry_ge,    [TNI_ADD] = &tni_entry_add,
    [TNI_SUBTRACT] = &tni_entry_sub,        [TNI_MULTIPLY] = &tni_entry_mul,
    [TNI_DIVIDE] = &tni_entry_div,          [TNI_FLOOR_DIVIDE] = &tni_entry_floor_divide,
    [TNI_REMAINDER] = &tni_entry_remainder, [TNI_NEGATE] = &tni_entry_neg,
};

static inline bool is_known(const tn_value *value, tn_tag tag) {
  return value->tag == (int32_t)tag && !value->count;
}

/* `*value` is the first operand, and is replaced. */
TNI_APART tn_error *finish_logic(tni_frame *frame, const tni_expr *expr, holding *mark,
                                 tn_value *value) {
  bool settling = expr->code == TNI_OR;
  tn_value both[2] = {*value};
  bool settled = both[0].tag == TN_TAG_BOOL && both[0].integer == settling;
  TNI_TRY(tni_evaluate(frame, expr->items[1], &both[1]));
  if (both[0].tag != TN_TAG_BOOL || both[1].tag != TN_TAG_BOOL)
    return call_with(frame, operator_entries[expr->code], both, 2, mark, value);
  bool certain = both[1].integer == settling && !both[1].count;
  value->integer = settled ? settling : both[1].integer;
  value->count = certain ? 0 : both[0].count | both[1].count;
  return NULL;
}

TNI_APART tn_error *evaluate_logic(tni_frame *frame, const tni_expr *expr, tn_value *value) {
  holding *mark = frame->temporaries;
  TNI_TRY(tni_evaluate(frame, expr->items[0], value));
  if (!is_known(value, TN_TAG_BOOL)) return finish_logic(frame, expr, mark, value);
  if (value->integer == (expr->code == TNI_OR)) return NULL;
  TNI_TRY(tni_evaluate(frame, expr->items[1], value));
  if (value->tag == TN_TAG_BOOL) return NULL;
  return call_with(frame, operator_entries[expr->code],
                   TNI_VALUES(tn_value_bool(expr->code != TNI_OR), *value), mark, value);
}

TNI_APART tn_error *evaluate_default(tni_frame *frame, const tni_expr *expr, tn_value *value) {
  TNI_TRY(tni_evaluate(frame, expr->items[0], value));
  return value->tag == TN_TAG_NONE ? tni_evaluate(frame, expr->items[1], value) : NULL;
}

TNI_INLINE tn_error *apply_operator(tni_frame *frame, const tni_expr *expr, tn_value *operands,
                                    holding *mark, tn_value *value) {
  tni_operator code = (tni_operator)expr->code;
  tni_types types = (tni_types)(1 << operands[0].tag | 1 << operands[1].tag);
  if (!(types & TNI_TYPE_TENSOR) || types & ~(TNI_TYPE_TENSOR | TNI_TYPE_NUMBER) ||
      !operator_entries[code])
    return tni_host_operator(frame, code, operands, value);
  for (int32_t i = 0;
       i < expr->count && frame->formula_dtype && code >= TNI_ADD && code <= TNI_NEGATE; i++)
    TNI_TRY(count_truths(frame, &operands[i]));
  return call_with(frame, operator_entries[code], operands, expr->count, mark, value);
}

/* Most operators in the table look for none, or compare, add or pick known integers. Returns
 * whether this was one. */
TNI_INLINE bool apply_plainly(tni_operator code, const tn_value *left, const tn_value *right,
                              tn_value *value) {
  if (right->tag == TN_TAG_NONE && (code == TNI_EQUAL || code == TNI_NOT_EQUAL)) {
    *value = tn_value_bool((left->tag == TN_TAG_NONE) == (code == TNI_EQUAL));
    return true;
  }
  if (!is_known(right, TN_TAG_INT)) return false;
  int64_t b = right->integer;
  if (code == TNI_INDEX && left->tag == TN_TAG_INTS && b >= 0 && b < left->count) {
    *value = tni_size_value(left->ints[b]);
    return true;
  }
  if (!is_known(left, TN_TAG_INT)) return false;
  int64_t a = left->integer;
  *value = tn_value_of_tag(code < TNI_ADD ? TN_TAG_BOOL : TN_TAG_INT);
  switch (code) {
  case TNI_EQUAL: value->integer = a == b; return true;
  case TNI_NOT_EQUAL: value->integer = a != b; return true;
  case TNI_LESS: value->integer = a < b; return true;
  case TNI_LESS_EQUAL: value->integer = a <= b; return true;
  case TNI_GREATER: value->integer = a > b; return true;
  case TNI_GREATER_EQUAL: value->integer = a >= b; return true;
  case TNI_ADD: return !__builtin_add_overflow(a, b, &value->integer);
  case TNI_SUBTRACT: return !__builtin_sub_overflow(a, b, &value->integer);
  case TNI_MULTIPLY: return !__builtin_mul_overflow(a, b, &value->integer);
  default: return false;
  }
}

TNI_APART tn_error *evaluate_binary(tni_frame *frame, const tni_expr *expr, tn_value *value) {
  holding *mark = frame->temporaries;
  tn_value operands[2];
  const tn_value *left;
  const tn_value *right;
  TNI_TRY(look_at(frame, expr->items[0], &operands[0], &left));
  TNI_TRY(look_at(frame, expr->items[1], &operands[1], &right));
  if (apply_plainly((tni_operator)expr->code, left, right, value)) return NULL;
  if (left != &operands[0]) operands[0] = *left;
  if (right != &operands[1]) operands[1] = *right;
  return apply_operator(frame, expr, operands, mark, value);
}

TNI_APART tn_error *evaluate_unary_or_slice(tni_frame *frame, const tni_expr *expr,
                                            tn_value *value) {
  holding *mark = frame->temporaries;
  tn_value operands[3] = {[1].tag = TN_TAG_BOOL};
  TNI_TRY(evaluate_items(frame, expr, operands));
  if (expr->code != TNI_NOT || operands[0].tag != TN_TAG_BOOL)
    return apply_operator(frame, expr, operands, mark, value);
  *value = (tn_value){TN_TAG_BOOL, operands[0].count, {.integer = !operands[0].integer}};
  return NULL;
}

static tn_error *evaluate_operator(tni_frame *frame, const tni_expr *expr, tn_value *value) {
  if (expr->code == TNI_AND || expr->code == TNI_OR) return evaluate_logic(frame, expr, value);
  if (expr->code == TNI_DEFAULT) return evaluate_default(frame, expr, value);
  return expr->count == 2 ? evaluate_binary(frame, expr, value)
                          : evaluate_unary_or_slice(frame, expr, value);
}

static tn_error *evaluate_select(tni_frame *frame, const tni_expr *expr, tn_value *value) {
  holding *mark = frame->temporaries;
  tn_value operands[3];
  TNI_TRY(tni_evaluate(frame, expr->items[0], &operands[0]));
  if (frame->formula_dtype) TNI_TRY(find_truths(frame, &operands[0]));
  if (operands[0].tag == TN_TAG_BOOL && operands[0].count & TNI_OPEN)
    return tni_evaluate_both_arms(frame, expr, operands[0].integer, value);
  if (operands[0].tag == TN_TAG_BOOL) {
    TNI_TRY(tni_evaluate(frame, expr->items[operands[0].integer ? 1 : 2], value));
    if (value->tag == TN_TAG_BOOL) value->count |= operands[0].count;
    return NULL;
  }
  TNI_TRY(tni_evaluate(frame, expr->items[1], &operands[1]));
  TNI_TRY(tni_evaluate(frame, expr->items[2], &operands[2]));
  return call_with(frame, &tni_entry_where, operands, 3, mark, value);
}

static tn_error *evaluate_part(tni_frame *frame, const tni_expr *expr, tn_value *value) {
  static const tni_entry *const entries[] = {&tni_entry_real, &tni_entry_imag, &tni_entry_conj};
  holding *mark = frame->temporaries;
  TNI_TRY(tni_evaluate(frame, expr->items[0], value));
  if (value->tag == TN_TAG_TENSOR && tni_category_of(value->tensor->spec.dtype) == TNI_COMPLEX)
    return call_with(frame, entries[expr->code], value, 1, mark, value);
  if (expr->code == TNI_IMAGINARY_PART)
    *value = tn_value_float(tni_imaginary_part(*value));
  else if (value->tag == TN_TAG_COMPLEX)
    *value = expr->code == TNI_REAL_PART ? tn_value_float(value->real)
                                         : tn_value_complex(value->real, -value->parts[1]);
  return NULL;
}

static tn_error *evaluate_list(tni_frame *frame, const tni_expr *expr, tn_value *value) {
  tn_value *items;
  TNI_TRY(tni_frame_values(frame, expr->count, &items));
  TNI_TRY(evaluate_items(frame, expr, items));
  return tni_make_list(frame, items, expr->count, value);
}

static tn_error *evaluate_comprehension(tni_frame *frame, const tni_expr *expr, tn_value *value) {
  local *item;
  tn_value list = {0};
  TNI_TRY(find_local(frame, expr->items[0], &item));
  TNI_TRY(tni_evaluate(frame, expr->items[0]->items[0], &list));
  if (!tni_is_list(list))
    return tni_fail(TN_ERROR_ARGUMENT, "expected a list, got %s",
                    tni_types_phrase((tni_types)(1 << list.tag)).text);
  tn_value *items;
  TNI_TRY(tni_frame_values(frame, list.count, &items));
  int32_t count = 0;
  for (int32_t i = 0; i < list.count; i++) {
    item->value = tni_list_item(list, i);
    tn_value wanted = tn_value_bool(true);
    if (expr->items[2]) TNI_TRY(tni_evaluate(frame, expr->items[2], &wanted));
    if (wanted.tag != TN_TAG_BOOL && wanted.tag != TN_TAG_NONE) return tni_refuse_condition(wanted);
    if (wanted.integer) TNI_TRY(tni_evaluate(frame, expr->items[1], &items[count++]));
  }
  return tni_make_list(frame, items, count, value);
}

/* Whether a built-in sees no more of a tensor than its dtype, and whether it has axes. */
static bool sees_only_signature(tni_builtin code) {
  switch (code) {
  case TNI_BUILTIN_dtype:
  case TNI_BUILTIN_is_bool:
  case TNI_BUILTIN_is_integer:
  case TNI_BUILTIN_is_floating:
  case TNI_BUILTIN_is_complex:
  case TNI_BUILTIN_result_type:
  case TNI_BUILTIN_promote_types:
  case TNI_BUILTIN_real_dtype:
  case TNI_BUILTIN_can_cast:
  case TNI_BUILTIN_fits:
  case TNI_BUILTIN_epsilon:
  case TNI_BUILTIN_tiny:
  case TNI_BUILTIN_lowest:
  case TNI_BUILTIN_highest:
  case TNI_BUILTIN_cast:
  case TNI_BUILTIN_int:
  case TNI_BUILTIN_float: return true;
  default: return false;
  }
}

TNI_APART tn_error *evaluate_any_builtin(tni_frame *frame, const tni_expr *expr, tn_value *value) {
  tni_builtin code = (tni_builtin)expr->code;
  tn_value operands[expr->count + 1];
  TNI_TRY(evaluate_items(frame, expr, operands));
  if (frame->traits & TNI_BY_SIGNATURE && !sees_only_signature(code))
    frame->traits &= ~(uint32_t)TNI_BY_SIGNATURE;
  return tni_host_builtin(frame, code, operands, expr->count, value);
}

/* The commonest are facts about an argument. */
static tn_error *evaluate_builtin(tni_frame *frame, const tni_expr *expr, tn_value *value) {
  if (expr->count != 1 || expr->items[0]->kind != TNI_PARAM)
    return evaluate_any_builtin(frame, expr, value);
  const tn_value *subject = &frame->args[expr->items[0]->slot];
  if (subject->tag != TN_TAG_TENSOR || !tni_plain_fact(expr->code, subject->tensor, value))
    return evaluate_any_builtin(frame, expr, value);
  if (expr->code != TNI_BUILTIN_dtype) frame->traits &= ~(uint32_t)TNI_BY_SIGNATURE;
  return NULL;
}

static tn_error *evaluate_message(tni_frame *frame, const tni_expr *expr, tn_value *value) {
  enum { LONGEST = 1024 };
  char *buffer = tni_arena_take(&frame->arena, LONGEST);
  if (!buffer) return tni_out_of_memory();
  tni_text text = tni_text_in(buffer, LONGEST);
  for (int32_t i = 0; i < expr->count; i++) {
    TNI_TRY(tni_evaluate(frame, expr->items[i], value));
    tni_print_value(&text, *value);
  }
  *value = tn_value_string(buffer);
  return NULL;
}

TNI_APART tn_error *evaluate_is_of_any(tni_frame *frame, const tni_expr *expr, tn_value *value) {
  TNI_TRY(tni_evaluate(frame, expr->items[0], value));
  *value = tn_value_bool(expr->slot >> value->tag & 1);
  return NULL;
}

static tn_error *evaluate_is(tni_frame *frame, const tni_expr *expr, tn_value *value) {
  const tni_expr *subject = expr->items[0];
  if (subject->kind != TNI_PARAM) return evaluate_is_of_any(frame, expr, value);
  *value = tn_value_bool(expr->slot >> frame->args[subject->slot].tag & 1);
  return NULL;
}

static tn_error *evaluate_slot(tni_frame *frame, const tni_expr *expr, tn_value *value) {
  *value = expr->kind == TNI_LOOP_ITEM ? frame->locals[expr->slot].value
           : expr->kind == TNI_GRAD    ? frame->grads[expr->slot]
                                       : frame->results[expr->slot];
  return NULL;
}

static tn_error *refuse_primitive(tni_frame *frame, const tni_expr *expr, tn_value *value) {
  (void)frame, (void)expr, (void)value;
  return tni_fail(TN_ERROR_DEFINITION, "a primitive can run only in a formula's loop");
}

tni_evaluator *const tni_evaluators[] = {
    [TNI_RESULT] = evaluate_slot,       [TNI_GRAD] = evaluate_slot,
    [TNI_PARTIAL] = refuse_primitive,   [TNI_LET] = evaluate_let,
    [TNI_LOOP_ITEM] = evaluate_slot,    [TNI_OPERATOR] = evaluate_operator,
    [TNI_SELECT] = evaluate_select,     [TNI_IS] = evaluate_is,
    [TNI_CALL] = evaluate_call,         [TNI_BUILTIN] = evaluate_builtin,
    [TNI_PRIMITIVE] = refuse_primitive, [TNI_PART] = evaluate_part,
    [TNI_LIST] = evaluate_list,         [TNI_FOR] = evaluate_comprehension,
    [TNI_MESSAGE] = evaluate_message,
};
