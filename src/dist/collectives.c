/* All-reduce, broadcast and all-gather, with their gradients. Each copies its input into the result
 * before the ranks agree, and then works on that memory, a piece at a time. */
#include "dist/collectives.h"

#include <stdlib.h>
#include <string.h>
#include <tenon/extension.h>

#include "dist/agreement.h"
#include "dist/exchange.h"

/* It bounds the scratch space, and is far below what MPI can count. */
enum { PIECE_BYTES = 4 << 20 };

static const char *const COMBINATIONS[] = {[TNI_SUM] = "sum",
                                           [TNI_MEAN] = "mean",
                                           [TNI_PRODUCT] = "prod",
                                           [TNI_MIN] = "min",
                                           [TNI_MAX] = "max"};

typedef enum kind { ALL_REDUCE, BROADCAST, ALL_GATHER } kind;

typedef struct collective {
  tn_group *group;
  const char *name; /* static */
  kind kind;
  tni_combination combination;
  int32_t root;
  int64_t number; /* of its agreement, by which the ranks know that a gradient is for one call */
} collective;

static int64_t smaller(int64_t a, int64_t b) {
  return a < b ? a : b;
}

static bool is_recorded(const tn_tensor *input) {
  return tn_grad_enabled() && tn_tensor_requires_grad(input);
}

/* Moving the elements. */

static void reduce_pieces(tni_exchange *exchange, char *data, int64_t count) {
  int64_t piece = exchange->count;
  for (int64_t done = 0; done < count; done += piece) {
    exchange->data = data + done * (int64_t)tn_dtype_size(exchange->dtype);
    exchange->count = smaller(piece, count - done);
    tni_exchange_start(exchange);
    tni_exchange_combine(exchange, true);
    tni_exchange_finish(exchange, true);
  }
}

static void broadcast_pieces(tn_group *group, char *data, int64_t bytes, int32_t root) {
  for (int64_t done = 0; done < bytes; done += PIECE_BYTES)
    tni_check_mpi(group, MPI_Bcast(data + done, (int)smaller(PIECE_BYTES, bytes - done), MPI_BYTE,
                                   root, group->communicator));
}

static void gather_rows(tn_group *group, char *data, int64_t row_bytes) {
  if (row_bytes <= PIECE_BYTES) {
    tni_check_mpi(group, MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, data, (int)row_bytes, MPI_BYTE,
                                       group->communicator));
    return;
  }
  for (int32_t rank = 0; rank < group->size; rank++)
    broadcast_pieces(group, data + rank * row_bytes, row_bytes, rank);
}

/* The result, with this rank's part in it. */
static tn_tensor *start_result(const collective *call, tn_tensor *input) {
  tn_tensor *plain = tn_detach(input);
  if (call->kind == BROADCAST && call->root != call->group->rank)
    return tn_empty_like(plain, .memory_format = "contiguous_format");
  if (call->kind != ALL_GATHER) return tn_clone(plain, .memory_format = "contiguous_format");
  int64_t sizes[TN_MAX_RANK + 1] = {call->group->size};
  for (int32_t axis = 0; axis < tn_tensor_rank(input); axis++)
    sizes[axis + 1] = tn_tensor_size(input, axis);
  tn_tensor *rows = tn_empty_like(tn_expand(plain, ((tn_ints){sizes, tn_tensor_rank(input) + 1})),
                                  .memory_format = "contiguous_format");
  tn_copy_(tn_select(rows, 0, call->group->rank), plain);
  return rows;
}

static tni_details details_of(const collective *call, tn_tensor *input, const char *subject) {
  tni_details details = {""};
  if (*subject) tni_add_details(&details, "%s, ", subject);
  tni_add_tensor_details(&details, input);
  if (is_recorded(input)) tni_add_details(&details, " with a gradient");
  if (call->kind == ALL_REDUCE) tni_add_details(&details, ", %s", COMBINATIONS[call->combination]);
  if (call->kind == BROADCAST) tni_add_details(&details, ", root %d", call->root);
  return details;
}

/* NULL after a failure. */
static tn_tensor *communicate(const collective *call, const char *title, tn_tensor *input,
                              const char *subject) {
  tn_group *group = call->group;
  tn_dtype dtype = tn_tensor_dtype(input);
  int64_t count = tn_tensor_numel(input);
  int64_t element = (int64_t)tn_dtype_size(dtype);
  tni_exchange exchange = {group, TNI_OPERATOR_CHANNEL, call->combination, .dtype = dtype};
  tn_tensor *result = NULL;
  if (group && !tni_has_failed() && tni_check_sendable(title, "input", input)) {
    result = start_result(call, input);
    exchange.count = smaller(count, PIECE_BYTES / element);
    if (call->kind == ALL_REDUCE) tni_exchange_prepare(&exchange);
  }
  bool agreed = tni_agree(group, title, details_of(call, input, subject).text);
  if (agreed && group && count) {
    char *data = tn_tensor_data(result);
    if (call->kind == BROADCAST) broadcast_pieces(group, data, count * element, call->root);
    if (call->kind == ALL_GATHER) gather_rows(group, data, count * element);
    if (call->kind == ALL_REDUCE) {
      reduce_pieces(&exchange, data, count);
      agreed = tni_agree(group, title, "done"); /* a rank may have failed to combine its shard */
    }
  }
  tni_exchange_free(&exchange);
  return agreed ? result : NULL;
}

/* Gradients. */

static tn_tensor *run(collective call, const char *title, tn_tensor *input, const char *subject);

/* Every rank's loss depends on the result, so the first step is always to total their gradients. */
static tn_error *step_back(tn_invocation *invocation, void *context) {
  const collective *call = context;
  tni_details title = {""};
  tni_add_details(&title, "the gradient of %s #%lld", call->name, (long long)call->number);
  collective totalling = {call->group, "all_reduce", ALL_REDUCE, .combination = call->combination};
  tn_tensor *total = run(totalling, title.text, invocation->grads[0], "");
  if (!total) return NULL;
  if (call->kind == ALL_GATHER) total = tn_select(total, 0, call->group->rank);
  if (call->kind == BROADCAST) {
    /* A mask and not a branch, so that all ranks have the same graph for a higher order. */
    bool is_root = call->root == call->group->rank;
    total = tn_where(tn_tensor_copy_of(&is_root, TN_BOOL, TN_EMPTY_INTS), total, 0);
  }
  tn_give_gradient(invocation, 0, total);
  return NULL;
}

static void forget(void *context) {
  collective *call = context;
  tni_group_release(call->group);
  free(call);
}

static tn_tensor *record(const collective *call, tn_tensor *input, tn_tensor *result) {
  collective *kept = tni_zeroed(1, sizeof *kept);
  if (!kept) return NULL;
  *kept = *call;
  kept->number = tni_group_keep(call->group)->agreements;
  tn_computation computation = {
      TN_COMPUTATION_FIELDS, .name = call->name, .inputs = {&input, 1}, .results = {&result, 1},
      .backward = step_back, .context = kept,    .deleter = forget};
  tn_tensor *output = NULL;
  return tn_record(&computation, &output, NULL) == TN_OK ? tn_deliver(output, NULL) : NULL;
}

static tn_tensor *run(collective call, const char *title, tn_tensor *input, const char *subject) {
  tn_tensor *result = communicate(&call, title, input, subject);
  return result && is_recorded(input) ? record(&call, input, result) : result;
}

/* The operators. */

static tni_combination choose_combination(const char *reduction, tn_tensor *input) {
  tni_combination chosen = TNI_SUM;
  while (!reduction || strcmp(reduction, COMBINATIONS[chosen]) != 0) {
    if (chosen++ != TNI_MAX) continue;
    tni_refuse(TN_ERROR_VALUE,
               "all_reduce: reduction must be sum, mean, prod, min or max, got '%.64s'",
               reduction ? reduction : "");
    return TNI_SUM;
  }
  tn_dtype dtype = tn_tensor_dtype(input);
  bool is_whole = dtype >= TN_BOOL && dtype <= TN_INT64;
  bool is_complex = dtype == TN_COMPLEX64 || dtype == TN_COMPLEX128;
  if (chosen == TNI_MEAN ? is_whole : is_complex && (chosen == TNI_MIN || chosen == TNI_MAX))
    tni_refuse(TN_ERROR_DTYPE, "all_reduce: %s does not take %s", reduction, tn_dtype_name(dtype));
  if (chosen != TNI_SUM && chosen != TNI_MEAN && is_recorded(input))
    tni_refuse(TN_ERROR_AUTOGRAD,
               "all_reduce: %s has no gradient; detach input, or reduce the result of all_gather",
               reduction);
  return chosen;
}

tn_tensor *tn_all_reduce(tn_group *group, tn_tensor *input, const char *reduction) {
  tn_scope *scope = tn_scope_open();
  collective call = {group, "all_reduce", ALL_REDUCE,
                     .combination = choose_combination(reduction, input)};
  return tni_close_with_tensor(scope, run(call, call.name, input, ""));
}

tn_tensor *tni_broadcast(tn_group *group, tn_tensor *input, int32_t root, const char *call,
                         const char *subject) {
  if (group && (root < 0 || root >= group->size))
    tni_refuse(TN_ERROR_INDEX, "%s: root must be a rank from 0 to %d, got %d", call,
               group->size - 1, root);
  return run((collective){group, call, BROADCAST, .root = root}, call, input, subject);
}

tn_tensor *tn_broadcast(tn_group *group, tn_tensor *input, int32_t root) {
  tn_scope *scope = tn_scope_open();
  return tni_close_with_tensor(scope, tni_broadcast(group, input, root, "broadcast", ""));
}

tn_tensor *tni_all_gather(tn_group *group, tn_tensor *input, const char *call,
                          const char *subject) {
  if (tn_tensor_rank(input) == TN_MAX_RANK)
    tni_refuse(TN_ERROR_SHAPE, "%s: input must have fewer than %d axes", call, TN_MAX_RANK);
  return run((collective){group, call, .kind = ALL_GATHER}, call, input, subject);
}

tn_tensor *tn_all_gather(tn_group *group, tn_tensor *input) {
  tn_scope *scope = tn_scope_open();
  return tni_close_with_tensor(scope, tni_all_gather(group, input, "all_gather", ""));
}
