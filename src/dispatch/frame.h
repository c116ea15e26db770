/* Evaluating the table's expressions: conditions, checks, composites and gradients. */
#ifndef TENON_DISPATCH_FRAME_H
#define TENON_DISPATCH_FRAME_H

#include "base/arena.h"
#include "lang/entry.h"
#include "tensor/unpack.h"

/* What a call takes from its caller, and passes to the calls that it makes. */
typedef struct tni_context {
  bool grad;
  bool in_backward; /* no view made now can be written to later, so none need know its base */
  bool blamed;      /* a failure on its way out already names the operator where it arose */
  bool infers;      /* every new tensor is on the meta device, whatever is asked for */
  int32_t depth;
  const tni_storage *doomed; /* about to be overwritten, so what is saved from it is copied */
  tn_generator *generator;
  void (*before_long_work)(void *data);
  void *data;
} tni_context;

/* What is known to hold of a call, so that later stages need not look again. */
enum {
  TNI_ON_CPU = 1,      /* every tensor among the arguments is, and every number is known */
  TNI_UNTRACKED = 2,   /* none of those tensors takes part in gradients */
  TNI_BY_SIGNATURE = 4 /* the evaluator has seen only the signature; see dispatch/precedent.h */
};

/* These keep the common path of a call in few functions, and the rest out of its way. */
#define TNI_INLINE static inline __attribute__((always_inline))
#define TNI_APART static __attribute__((noinline))
#define TNI_RARELY(condition) __builtin_expect(!!(condition), 0)

typedef struct tni_frame {
  tni_context *context;
  const tni_entry *entry;
  tn_value *args;
  const tn_value *results, *grads; /* in a backward */
  uint32_t absent_grads;           /* a bit for each of those gradients that is only a stand-in */
  tn_dtype formula_dtype; /* set while a formula is evaluated with operators in place of a loop */
  int32_t items_made;     /* see tni_frame_charge */
  uint32_t traits; /* forgotten at the first call that the frame makes, which may change them */
  struct tni_local *locals;
  struct tni_holding *temporaries, *kept;
  tni_arena arena;
  _Alignas(8) char space[768];
} tni_frame;

static inline void tni_frame_open(tni_frame *frame, tni_context *context, const tni_entry *entry,
                                  tn_value *args) {
  frame->context = context;
  frame->entry = entry;
  frame->args = args;
  frame->results = frame->grads = NULL;
  frame->absent_grads = 0;
  frame->formula_dtype = TN_NO_DTYPE;
  frame->items_made = 0;
  frame->traits = 0;
  frame->locals = NULL;
  frame->temporaries = frame->kept = NULL;
  frame->arena = (tni_arena){frame->space, sizeof frame->space, NULL};
}

/* Releases all that the frame holds, after which it evaluates nothing more. Its lists stay. */
void tni_frame_release_values(tni_frame *frame);

static inline void tni_frame_close(tni_frame *frame) {
  if (frame->temporaries || frame->kept) tni_frame_release_values(frame);
  if (frame->arena.blocks) tni_arena_free(&frame->arena);
}

/* Uninitialised memory that lasts as long as the frame, in a multiple of 8 bytes; or NULL. */
static inline void *tni_frame_room(tni_frame *frame, size_t bytes) {
  if (bytes > frame->arena.left) return tni_arena_take(&frame->arena, bytes);
  frame->arena.left -= bytes;
  return (frame->arena.next += bytes) - bytes;
}

typedef tn_error *tni_evaluator(tni_frame *frame, const tni_expr *expr, tn_value *value);
extern tni_evaluator *const tni_evaluators[] __attribute__((visibility("hidden"))); /* by kind */

/* `*value` is borrowed, and lasts as long as the frame. */
static inline tn_error *tni_evaluate(tni_frame *frame, const tni_expr *expr, tn_value *value) {
  if (expr->kind > TNI_PARAM) return tni_evaluators[expr->kind](frame, expr, value);
  *value = expr->kind == TNI_LITERAL ? expr->value : frame->args[expr->slot];
  return NULL;
}

/* Makes what has just been evaluated an owned value, where possible by giving it up. */
tn_error *tni_frame_yield(tni_frame *frame, tn_value *value);

/* The error for a condition of a case, check or loop that is neither a bool nor none. */
TNI_MAKES_ERROR tn_error *tni_refuse_condition(tn_value value);

/* Takes over an owned value, even on failure, and releases it with the frame. */
tn_error *tni_frame_hold(tni_frame *frame, tn_value value);

/* Releases `value` now, if the frame has taken it over since `mark` was the last that it kept. */
void tni_frame_drop(tni_frame *frame, tn_value value, const struct tni_holding *mark);

/* Counts `count` more items of lists, or steps like them, and fails if the frame has had too many.
 * This bounds the memory and the time of all in an expression but its calls. */
tn_error *tni_frame_charge(tni_frame *frame, int64_t count);

/* Uninitialised room for `count` values, to make a list from. */
tn_error *tni_frame_values(tni_frame *frame, int64_t count, tn_value **values);

/* A list of `count` zeros that lasts as long as the frame. */
tn_error *tni_frame_list(tni_frame *frame, tn_tag tag, int64_t count, tn_value *list);

/* Where tensor `item` of a value lies, in a list that the frame has made or in the value itself. */
static inline tn_tensor **tni_tensor_slot(tn_value *value, int32_t item) {
  return value->tag == TN_TAG_TENSORS ? (tn_tensor **)&value->tensors[item] : &value->tensor;
}

/* Replaces each tensor in `*value` with what `convert` makes of it. The
 * frame holds the new ones. */
typedef tn_error *tni_conversion(const tn_tensor *tensor, tn_tensor **converted);
tn_error *tni_convert_tensors(tni_frame *frame, tn_value *value, tni_conversion *convert);

/* Makes a borrowed value an owned one, and gives one up. */
tn_error *tni_value_own(tn_value *value);
void tni_value_release(tn_value *value);

/* The `count` of a bool that was guessed. */
enum {
  TNI_ASSUMED = 1, /* it follows if sizes that are written differently differ, and are not 1 */
  TNI_OPEN = 2     /* it depends on data, or on which of two sizes is greater */
};

/* A number that is not known has a `count`: an int that is a symbolic or unknown size, a bool that
 * was guessed, and a float that was computed from one of these. */
static inline tn_value tni_size_value(tni_size size) {
  return (tn_value){TN_TAG_INT, !tni_is_number(size), {.integer = size}};
}

static inline bool tni_is_symbolic(tn_value value) {
  return (value.tag == TN_TAG_INT || value.tag == TN_TAG_BOOL) && value.count;
}

/* An int or a bool as an int. */
static inline tn_value tni_as_int_value(tn_value whole) {
  if (whole.tag != TN_TAG_BOOL) return whole;
  return tni_size_value(whole.count & TNI_OPEN ? TNI_SIZE_UNKNOWN : whole.integer);
}

/* A number of the same kind to compute with, still marked: a large one for a symbolic size. */
static inline tn_value tni_stand_in(tn_value number) {
  if (number.tag == TN_TAG_INT && number.count) number.integer = 1 << 20;
  return number;
}

/* A number that is not known, of the kind of `number`, which is the best guess at it. */
static inline tn_value tni_unknown_like(tn_value number) {
  if (number.tag == TN_TAG_INT) number.integer = TNI_SIZE_UNKNOWN;
  number.count = number.tag == TN_TAG_BOOL ? TNI_OPEN : 1;
  return number;
}

/* A real number as a float, which is not known if that is not. */
static inline tn_value tni_as_float_value(tn_value number) {
  return (tn_value){TN_TAG_FLOAT, number.count, {.real = tni_real_part(tni_stand_in(number))}};
}

/* The element of a one-element tensor; on the meta device, a number that is not known. */
tn_error *tni_item_or_unknown(const tn_tensor *tensor, tn_value *item);

/* Returns whether `code` is a fact that a tensor holds ready, and if so gives it. */
TNI_INLINE bool tni_plain_fact(uint8_t code, const tn_tensor *tensor, tn_value *fact) {
  const tni_spec *spec = &tensor->spec;
  switch (code) {
  case TNI_BUILTIN_shape: *fact = tn_value_ints(spec->sizes, spec->rank); return true;
  case TNI_BUILTIN_ndim: *fact = tn_value_int(spec->rank); return true;
  case TNI_BUILTIN_numel: *fact = tni_size_value(tensor->numel); return true;
  case TNI_BUILTIN_dtype: *fact = tn_value_dtype(spec->dtype); return true;
  case TNI_BUILTIN_device: *fact = tn_value_string(tni_device_of(tensor)->name); return true;
  case TNI_BUILTIN_strides: *fact = tn_value_ints(tensor->strides, spec->rank); return true;
  case TNI_BUILTIN_offset: *fact = tni_size_value(tensor->offset); return true;
  case TNI_BUILTIN_contiguous: *fact = tn_value_bool(tensor->contiguous); return true;
  default: return false;
  }
}

/* As a message shows it. */
void tni_print_value(tni_text *text, tn_value value);

/* The pieces of tni_evaluate that work on values other than tensors. */
tn_value tni_list_item(tn_value list, int64_t index);
tn_error *tni_make_list(tni_frame *frame, const tn_value *items, int32_t count, tn_value *list);
tn_error *tni_host_operator(tni_frame *frame, tni_operator code, const tn_value *operands,
                            tn_value *value);
tn_error *tni_host_builtin(tni_frame *frame, tni_builtin code, const tn_value *operands,
                           int32_t count, tn_value *value);

#endif
