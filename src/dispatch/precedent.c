#include "dispatch/precedent.h"

#include <string.h>

#include "cpu/plain.h"
#include "dispatch/overflow.h"
#include "dispatch/record.h"
#include "tensor/storage_block.h"

enum { PRECEDENT_BITS = 5, MOST_PARAMS = 7, MOST_OPERANDS = 6 };

_Static_assert(TNI_PADDING == 1 || TNI_PADDING % TNI_ROUND_BYTES == 0, "padding ends a round");

typedef struct signature {
  const tni_entry *entry;
  uint64_t kinds;    /* a byte for the call, and one for each argument */
  int64_t values[2]; /* of the arguments that a byte does not describe */
} signature;

typedef struct precedent {
  signature signature;
  const tni_case *form;
  tn_dtype common, produced;
  tni_runner runner;
  int64_t element_bytes, lanes;
  int64_t most; /* elements, in whole rounds, for which neither threads nor the caller matter */
  int32_t operand_count;
  uint32_t repeated;             /* the operands that are numbers */
  uint8_t params[MOST_OPERANDS]; /* of the others */
  tni_element numbers[MOST_OPERANDS];
} precedent;

static _Thread_local precedent precedents[1 << PRECEDENT_BITS];

TNI_INLINE bool is_like(const tn_tensor *tensor, const tn_tensor *model) {
  if (!tensor->storage || tni_device_of(tensor) != &tni_cpu_device ||
      tensor->layout != TNI_STRIDED || !tensor->contiguous || tensor->spec.rank != model->spec.rank)
    return false;
  for (int64_t axis = tensor->spec.rank; axis-- > 0;)
    if (tensor->spec.names[axis] || tensor->spec.sizes[axis] != model->spec.sizes[axis])
      return false;
  return true;
}

/* The byte for a bool or an enum, with its value; zero if there is none. */
TNI_APART uint32_t kind_of_choice(const tni_param *param, const tn_value *arg) {
  enum { FIRST_BOOL = 48, FIRST_CHOICE = 64 };
  if (arg->tag == TN_TAG_BOOL) return (uint64_t)arg->integer > 1 ? 0 : FIRST_BOOL + arg->integer;
  if (arg->tag != TN_TAG_STRING || !arg->string) return 0;
  for (int32_t i = 0; i < param->choice_count && FIRST_CHOICE + i <= UINT8_MAX; i++)
    if (strcmp(param->choices[i], arg->string) == 0) return FIRST_CHOICE + i;
  return 0;
}

/* Gives one of the call's tensors, or NULL if no signature describes the call. On the way, it may
 * set `*may_be_tracked`. */
TNI_INLINE const tn_tensor *sign(const tni_request *request, signature *signed_as,
                                 bool *may_be_tracked) {
  enum { WITH_AXES = 16, WITHOUT_AXES = 32 };
  const tni_entry *entry = request->entry;
  if (TNI_RARELY(entry->param_count > MOST_PARAMS)) return NULL;
  const tn_tensor *model = NULL;
  uint64_t kinds = request->from_table + 2u * request->precise + 4u * tni_active_isa;
  int64_t last = 0, before = 0;
  int32_t numbers = 0;
  for (const tn_value *arg = request->args, *end = arg + entry->param_count; arg < end; arg++) {
    uint32_t kind = (uint32_t)arg->tag;
    if (kind == TN_TAG_TENSOR) {
      const tn_tensor *tensor = arg->tensor;
      if (TNI_RARELY(!tensor || !is_like(tensor, model ? model : tensor))) return NULL;
      model = tensor;
      if (tensor->tracking.requires_grad || tensor->tracking.base) *may_be_tracked = true;
      kind = (tensor->spec.rank ? WITH_AXES : WITHOUT_AXES) + tensor->spec.dtype;
    } else if (TNI_RARELY(arg->count)) {
      return NULL;
    } else if (kind == TN_TAG_INT || kind == TN_TAG_FLOAT) {
      if (TNI_RARELY(++numbers > 2)) return NULL;
      before = last;
      last = arg->integer;
    } else if (kind != TN_TAG_NONE) {
      kind = kind_of_choice(&entry->params[arg - request->args], arg);
      if (!kind) return NULL;
    }
    kinds = kinds << 8 | kind;
  }
  *signed_as = (signature){entry, kinds, {last, before}};
  return model;
}

static inline precedent *place_for(precedent *table, const signature *wanted) {
  uint64_t mixed = ((uintptr_t)wanted->entry << 16) + wanted->kinds + (uint64_t)wanted->values[0] -
                   ((uint64_t)wanted->values[1] >> 1);
  return &table[mixed * 0x9e3779b97f4a7c15u >> (64 - PRECEDENT_BITS)];
}

static inline bool is_same(const signature *a, const signature *b) {
  return a->entry == b->entry && a->kinds == b->kinds && a->values[0] == b->values[0] &&
         a->values[1] == b->values[1];
}

/* Releases `*result` if it fails. */
TNI_APART bool record(tni_context *context, const tni_request *request, const precedent *earlier,
                      tn_value *result) {
  tni_call call;
  tni_call_open(&call, context, request);
  call.form = earlier->form;
  call.common = earlier->common;
  tn_error *error = tni_record_results(&call, result);
  tni_call_close(&call);
  if (!error) return true;
  tni_value_release(result);
  tn_error_release(error);
  return false;
}

/* The loop runs once, over whole rounds, so ragged tensors must have the padding for that. */
TNI_INLINE bool follow(const precedent *earlier, const tn_value *args, const tn_tensor *model,
                       tn_tensor **output) {
  int64_t count = (model->numel + earlier->lanes - 1) & -earlier->lanes;
  int64_t bytes = model->numel * earlier->element_bytes;
  bool is_ragged = count != model->numel;
  if (TNI_RARELY((uint64_t)count - 1 >= (uint64_t)earlier->most)) return false;
  tni_round rounds[MOST_OPERANDS];
  char *data[1 + MOST_OPERANDS];
  for (int64_t i = earlier->operand_count; i-- > 0;) {
    if (earlier->repeated >> i & 1) {
      data[1 + i] = tni_fill_round(&rounds[i], &earlier->numbers[i]);
      continue;
    }
    const tn_tensor *operand = args[earlier->params[i]].tensor;
    if (TNI_RARELY(is_ragged && !tni_is_padded(operand->storage, bytes))) return false;
    data[1 + i] = operand->storage->memory + operand->offset * earlier->element_bytes;
  }
  *output = tni_tensor_like(model, earlier->produced);
  if (TNI_RARELY(!*output)) return false;
  data[0] = (*output)->storage->memory;
  tni_run_loop(&earlier->runner, data, earlier->repeated, count);
  return true;
}

tni_ruling tni_follow_precedent(tni_context *context, const tni_request *request,
                                tn_value *result) {
  if (TNI_RARELY(request->in_place || request->out.tag != TN_TAG_NONE || context->infers ||
                 tni_watches_overflow()))
    return TNI_OUT_OF_SCOPE;
  precedent *table = tni_once(precedents);
  signature wanted;
  bool may_be_tracked = false;
  const tn_tensor *model = sign(request, &wanted, &may_be_tracked);
  if (TNI_RARELY(!model)) return TNI_OUT_OF_SCOPE;
  const precedent *earlier = place_for(table, &wanted);
  if (TNI_RARELY(!is_same(&earlier->signature, &wanted)))
    return model->numel < TNI_LONG_WORK ? TNI_UNPRECEDENTED : TNI_OUT_OF_SCOPE;
  tn_tensor *output;
  if (TNI_RARELY(!follow(earlier, request->args, model, &output))) return TNI_OUT_OF_SCOPE;
  *result = tn_value_of_tag(TN_TAG_TENSOR);
  result->tensor = output;
  return !may_be_tracked || !context->grad || record(context, request, earlier, result)
             ? TNI_FOLLOWED
             : TNI_OUT_OF_SCOPE;
}

static bool is_repeatable(const tni_call *call, const tni_bound_kernel *bound, tn_dtype dtype) {
  const tni_entry *entry = call->frame.entry;
  return call->frame.traits & TNI_BY_SIGNATURE && !call->target_count &&
         entry->roles.requires_grad == TNI_NO_PARAM && !entry->namings.count &&
         !call->form->namings.count && tni_is_plain_kernel(bound->kernel) &&
         bound->kernel->operand_count <= MOST_OPERANDS && dtype == bound->produced;
}

/* The arguments have by now been converted, so a call with this signature needs no converting. */
void tni_set_precedent(const tni_call *call, const tni_bound_kernel *bound, tn_dtype dtype) {
  if (!is_repeatable(call, bound, dtype)) return;
  tn_dtype computed = tni_compute_dtype(bound->type);
  int64_t most = tni_most_small_work(bound->kernel);
  precedent set = {.form = call->form,
                   .common = call->common,
                   .produced = bound->produced,
                   .runner = tni_runner_of(bound->kernel, bound->type),
                   .element_bytes = tni_element_bytes(computed),
                   .lanes = tni_lanes(bound->type),
                   .most = most < TNI_LONG_WORK ? most : TNI_LONG_WORK - 1,
                   .operand_count = bound->kernel->operand_count};
  bool has_tensor = false;
  for (int32_t i = 0; i < bound->kernel->operand_count; i++) {
    const tni_expr *source = bound->kernel->operands[i];
    const tn_tensor *tensor = tni_as_tensor(bound->operands[i]);
    if (!tensor) {
      set.numbers[i] = tni_pattern_of(computed, &bound->operands[i]);
      set.repeated |= 1u << i;
    } else if (source->kind == TNI_PARAM && call->frame.args[source->slot].tensor == tensor &&
               tensor->spec.dtype == computed) {
      set.params[i] = (uint8_t)source->slot;
      has_tensor = true; /* and if that is padded, so is a result of its sizes */
    } else {
      return;
    }
  }
  if (has_tensor && sign(call->request, &set.signature, &(bool){0}))
    *place_for(precedents, &set.signature) = set;
}
