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

static tn_error *push(tni_frame *frame, holding **stack, tn_value value) {
  if (value.tag != TN_TAG_TENSOR && !tni_is_list(value)) return NULL;
  holding *top = tni_arena_take(&frame->arena, sizeof *top);
  if (!top) {
    tni_value_release(&value);
    return tni_out_of_memory();
  }
  *top = (holding){value, *stack};
  *stack = top;
  return NULL;
}

static void release_down_to(holding **stack, const holding *mark) {
  for (; *stack != mark; *stack = (*stack)->earlier)
    tni_value_release(&(*stack)->value);
}

tn_error *tni_frame_hold(tni_frame *frame, tn_value value) {
  return push(frame, &frame->kept, value);
}

void tni_frame_drop(tni_frame *frame, tn_value value, const holding *mark) {
  for (holding **link = &frame->kept; *link != mark; link = &(*link)->earlier) {
    const tn_value *held = &(*link)->value;
    if (held->tag != value.tag) continue;
    if (value.tag == TN_TAG_TENSOR ? held->tensor != value.tensor : held->ints != value.ints)
      continue;
    release_down_to(link, (*link)->earlier);
    return;
  }
}

void tni_frame_release_values(tni_frame *frame) {
  release_down_to(&frame->temporaries, NULL);
  release_down_to(&frame->kept, NULL);
}

void tni_frame_close(tni_frame *frame) {
  release_down_to(&frame->temporaries, NULL);
  release_down_to(&frame->kept, NULL);
  if (frame->arena.blocks) tni_arena_free(&frame->arena);
}

static tn_error *find_local(tni_frame *frame, const tni_expr *expr, local **found) {
  if (!frame->locals)
    frame->locals =
        tni_arena_take(&frame->arena, (size_t)frame->entry->local_count * sizeof(local));
  if (!frame->locals) return tni_out_of_memory();
  *found = &frame->locals[expr->slot];
  return NULL;
}

static tn_error *evaluate_let(tni_frame *frame, const tni_expr *let, tn_value *value) {
  local *found;
  TNI_TRY(find_local(frame, let, &found));
  if (!found->known) {
    holding *mark = frame->temporaries;
    TNI_TRY(tni_evaluate(frame, let->items[0], &found->value));
    found->known = true;
    while (frame->temporaries != mark) {
      holding *moved = frame->temporaries;
      frame->temporaries = moved->earlier;
      moved->earlier = frame->kept;
      frame->kept = moved;
    }
  }
  *value = found->value;
  return NULL;
}

/* Leaves the commonest operands, which need no work, to the caller's own stack frame. */
static inline tn_error *evaluate_item(tni_frame *frame, const tni_expr *expr, tn_value *value) {
  if (expr->kind > TNI_PARAM) return tni_evaluate(frame, expr, value);
  *value = expr->kind == TNI_LITERAL ? expr->value : frame->args[expr->slot];
  return NULL;
}

static tn_error *evaluate_items(tni_frame *frame, const tni_expr *expr, tn_value *values) {
  for (int32_t i = 0; i < expr->count; i++)
    TNI_TRY(evaluate_item(frame, expr->items[i], &values[i]));
  return NULL;
}

static bool takes_only_numbers(const tni_entry *callee, const tn_value *args) {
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
static tn_error *call(tni_frame *frame, tni_request request, holding *mark, tn_value *value) {
  bool on_numbers = takes_only_numbers(request.entry, request.args);
  if (on_numbers && compares_sizes(&request)) {
    tni_size a = request.args[0].integer;
    tni_size b = request.args[1].integer;
    *value = tni_size_value(request.entry == &tni_entry_minimum ? tni_size_min(a, b)
                                                                : tni_size_max(a, b));
    return NULL;
  }
  bool is_unknown = on_numbers && replace_unknown_numbers(&request);
  request.from_table = true;
  request.on_numbers = on_numbers;
  request.precise = on_numbers || tni_real_dtype(frame->formula_dtype) == TN_FLOAT64;
  tn_value result;
  TNI_TRY(tni_invoke(frame->context, &request, &result));
  release_down_to(&frame->temporaries, mark);
  TNI_TRY(push(frame, &frame->temporaries, result));
  *value = result;
  if (!on_numbers || result.tag != TN_TAG_TENSOR) return NULL;
  TNI_TRY(tni_read_item(result.tensor, value));
  if (is_unknown) *value = tni_unknown_like(*value);
  return NULL;
}

/* Expressions nest deeply, so what takes much stack stays out of the frames that recurse. */
#define APART __attribute__((noinline))

APART static tn_error *call_with(tni_frame *frame, const tni_entry *callee,
                                 const tn_value *operands, int32_t count, holding *mark,
                                 tn_value *value) {
  tn_value args[TNI_MAX_PARAMS];
  for (int32_t i = 0; i < callee->param_count; i++)
    args[i] = i < count ? operands[i] : callee->params[i].fallback;
  return call(frame, (tni_request){.entry = callee, .args = args}, mark, value);
}

/* In a formula, a comparison counts as the number 0 or 1. */
APART static tn_error *count_truths(tni_frame *frame, tn_value *operand) {
  if (operand->tag == TN_TAG_BOOL) operand->tag = TN_TAG_INT;
  if (operand->tag != TN_TAG_TENSOR || operand->tensor->spec.dtype != TN_BOOL) return NULL;
  tn_value dtype = tn_value_dtype(tni_real_dtype(frame->formula_dtype));
  return call_with(frame, &tni_entry_to, TNI_VALUES(*operand, dtype), frame->temporaries, operand);
}

/* And a number counts as true unless it is 0. */
APART static tn_error *find_truths(tni_frame *frame, tn_value *condition) {
  const tn_tensor *tensor = tni_as_tensor(*condition);
  if (tensor ? tensor->spec.dtype == TN_BOOL : condition->tag == TN_TAG_BOOL) return NULL;
  return call_with(frame, &tni_entry_ne, TNI_VALUES(*condition, tn_value_int(0)),
                   frame->temporaries, condition);
}

/* Gives the operands of a call in a formula the types that its loop would. */
APART static tn_error *convert_truths(tni_frame *frame, const tni_entry *callee, tn_value *args) {
  const tni_case *form = &callee->cases[callee->case_count - 1];
  if (form->kind != TNI_POINTWISE || !(form->dtypes & TNI_FLOATING_DTYPES)) return NULL;
  for (int32_t i = 0; i < callee->param_count; i++) {
    if (args[i].tag != TN_TAG_TENSOR) continue;
    bool is_mask = callee->params[i].flags & TNI_IS_MASK;
    TNI_TRY(is_mask ? find_truths(frame, &args[i]) : count_truths(frame, &args[i]));
  }
  return NULL;
}

APART static tn_error *evaluate_call(tni_frame *frame, const tni_expr *expr, tn_value *value) {
  holding *mark = frame->temporaries;
  const tni_entry *callee = expr->callee;
  tn_value args[callee->param_count + 1];
  for (int32_t i = 0; i < callee->param_count; i++)
    args[i] = callee->params[i].fallback;
  for (int32_t i = 0; i < expr->count; i++)
    if (expr->items[i]) TNI_TRY(evaluate_item(frame, expr->items[i], &args[i]));
  if (frame->formula_dtype) TNI_TRY(convert_truths(frame, callee, args));
  return call(frame, (tni_request){.entry = callee, .args = args, .in_place = expr->code}, mark,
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

static tn_error *evaluate_logic(tni_frame *frame, const tni_expr *expr, tn_value *value) {
  holding *mark = frame->temporaries;
  bool settling = expr->code == TNI_OR;
  tn_value both[2];
  TNI_TRY(evaluate_item(frame, expr->items[0], &both[0]));
  bool settled = both[0].tag == TN_TAG_BOOL && both[0].integer == settling;
  *value = both[0];
  if (settled && !tni_is_symbolic(both[0])) return NULL;
  TNI_TRY(evaluate_item(frame, expr->items[1], &both[1]));
  if (both[0].tag != TN_TAG_BOOL || both[1].tag != TN_TAG_BOOL)
    return call_with(frame, operator_entries[expr->code], both, 2, mark, value);
  bool certain = both[1].integer == settling && !both[1].count;
  value->integer = settled ? settling : both[1].integer;
  value->count = certain ? 0 : both[0].count | both[1].count;
  return NULL;
}

static tn_error *evaluate_operator(tni_frame *frame, const tni_expr *expr, tn_value *value) {
  tni_operator code = (tni_operator)expr->code;
  if (code == TNI_AND || code == TNI_OR) return evaluate_logic(frame, expr, value);
  if (code == TNI_DEFAULT) {
    TNI_TRY(evaluate_item(frame, expr->items[0], value));
    return value->tag == TN_TAG_NONE ? evaluate_item(frame, expr->items[1], value) : NULL;
  }
  holding *mark = frame->temporaries;
  tn_value operands[3] = {[1].tag = TN_TAG_BOOL};
  TNI_TRY(evaluate_items(frame, expr, operands));
  tni_types types = (tni_types)(1 << operands[0].tag | 1 << operands[1].tag);
  if (!(types & TNI_TYPE_TENSOR) || types & ~(TNI_TYPE_TENSOR | TNI_TYPE_NUMBER) ||
      !operator_entries[code])
    return tni_host_operator(frame, code, operands, value);
  for (int32_t i = 0;
       i < expr->count && frame->formula_dtype && code >= TNI_ADD && code <= TNI_NEGATE; i++)
    TNI_TRY(count_truths(frame, &operands[i]));
  return call_with(frame, operator_entries[code], operands, expr->count, mark, value);
}

static tn_error *evaluate_select(tni_frame *frame, const tni_expr *expr, tn_value *value) {
  holding *mark = frame->temporaries;
  tn_value operands[3] = {0};
  TNI_TRY(evaluate_item(frame, expr->items[0], &operands[0]));
  if (frame->formula_dtype) TNI_TRY(find_truths(frame, &operands[0]));
  if (operands[0].tag == TN_TAG_BOOL && operands[0].count & TNI_OPEN)
    return tni_evaluate_both_arms(frame, expr, operands[0].integer, value);
  if (operands[0].tag == TN_TAG_BOOL) {
    TNI_TRY(evaluate_item(frame, expr->items[operands[0].integer ? 1 : 2], value));
    if (value->tag == TN_TAG_BOOL) value->count |= operands[0].count;
    return NULL;
  }
  TNI_TRY(evaluate_item(frame, expr->items[1], &operands[1]));
  TNI_TRY(evaluate_item(frame, expr->items[2], &operands[2]));
  return call_with(frame, &tni_entry_where, operands, 3, mark, value);
}

static tn_error *evaluate_part(tni_frame *frame, const tni_expr *expr, tn_value *value) {
  static const tni_entry *const entries[] = {&tni_entry_real, &tni_entry_imag, &tni_entry_conj};
  holding *mark = frame->temporaries;
  TNI_TRY(evaluate_item(frame, expr->items[0], value));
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
  TNI_TRY(evaluate_item(frame, expr->items[0]->items[0], &list));
  if (!tni_is_list(list))
    return tni_fail(TN_ERROR_ARGUMENT, "expected a list, got %s",
                    tni_types_phrase((tni_types)(1 << list.tag)).text);
  tn_value *items;
  TNI_TRY(tni_frame_values(frame, list.count, &items));
  int32_t count = 0;
  for (int32_t i = 0; i < list.count; i++) {
    item->value = tni_list_item(list, i);
    tn_value wanted = tn_value_bool(true);
    if (expr->items[2]) TNI_TRY(evaluate_item(frame, expr->items[2], &wanted));
    if (wanted.tag != TN_TAG_BOOL && wanted.tag != TN_TAG_NONE) return tni_refuse_condition(wanted);
    if (wanted.integer) TNI_TRY(evaluate_item(frame, expr->items[1], &items[count++]));
  }
  return tni_make_list(frame, items, count, value);
}

APART static tn_error *evaluate_builtin(tni_frame *frame, const tni_expr *expr, tn_value *value) {
  tn_value operands[expr->count + 1];
  TNI_TRY(evaluate_items(frame, expr, operands));
  return tni_host_builtin(frame, (tni_builtin)expr->code, operands, expr->count, value);
}

static tn_error *evaluate_message(tni_frame *frame, const tni_expr *expr, tn_value *value) {
  enum { LONGEST = 1024 };
  char *buffer = tni_arena_take(&frame->arena, LONGEST);
  if (!buffer) return tni_out_of_memory();
  tni_text text = tni_text_in(buffer, LONGEST);
  for (int32_t i = 0; i < expr->count; i++) {
    TNI_TRY(evaluate_item(frame, expr->items[i], value));
    tni_print_value(&text, *value);
  }
  *value = tn_value_string(buffer);
  return NULL;
}

tn_error *tni_evaluate(tni_frame *frame, const tni_expr *expr, tn_value *value) {
  switch (expr->kind) {
  case TNI_LITERAL: *value = expr->value; return NULL;
  case TNI_PARAM: *value = frame->args[expr->slot]; return NULL;
  case TNI_RESULT: *value = frame->results[expr->slot]; return NULL;
  case TNI_GRAD: *value = frame->grads[expr->slot]; return NULL;
  case TNI_LOOP_ITEM: *value = frame->locals[expr->slot].value; return NULL;
  case TNI_LET: return evaluate_let(frame, expr, value);
  case TNI_OPERATOR: return evaluate_operator(frame, expr, value);
  case TNI_SELECT: return evaluate_select(frame, expr, value);
  case TNI_CALL: return evaluate_call(frame, expr, value);
  case TNI_BUILTIN: return evaluate_builtin(frame, expr, value);
  case TNI_PART: return evaluate_part(frame, expr, value);
  case TNI_LIST: return evaluate_list(frame, expr, value);
  case TNI_FOR: return evaluate_comprehension(frame, expr, value);
  case TNI_MESSAGE: return evaluate_message(frame, expr, value);
  case TNI_IS:
    TNI_TRY(evaluate_item(frame, expr->items[0], value));
    *value = tn_value_bool(expr->slot >> value->tag & 1);
    return NULL;
  default: return tni_fail(TN_ERROR_DEFINITION, "a primitive can run only in a formula's loop");
  }
}
