/* The backward pass that averages gradients as it goes. The ranks agree three times: before it, so
 * that all start or none; after it, since a rank that failed halfway may have left the others at a
 * collective operator inside it; and at the end, so that all take the optimiser's step or none. */
#include <stdlib.h>

#include "dist/agreement.h"
#include "dist/buckets.h"
#include "dist/collectives.h"

static const char CALL[] = "replica_backward";

enum { DEFAULT_BUCKET_BYTES = 4 << 20 };

struct tn_replica {
  tn_group *group;
  tn_parameters *parameters;
  int64_t bucket_bytes;
  int64_t number; /* which tells it from the group's other replicas */
  tni_buckets *buckets;
  uint64_t digest; /* of the parameters that the buckets were made for */
  bool is_ordered; /* as the gradients arrived in a pass */
  int64_t overlapped;
};

/* Making one. */

static int64_t choose_bucket_bytes(const tn_replica_options *options) {
  if (!options) return DEFAULT_BUCKET_BYTES;
  if (options->field_count != TN_REPLICA_FIELDS)
    tni_refuse(TN_ERROR_ARGUMENT,
               "replica_new: the options have %u fields, but this library knows %d",
               options->field_count, TN_REPLICA_FIELDS);
  else if (options->bucket_bytes < 0 || options->bucket_bytes > TNI_MOST_EXCHANGED_BYTES)
    tni_refuse(TN_ERROR_VALUE, "replica_new: bucket_bytes must be from 0 to 2^30, got %lld",
               (long long)options->bucket_bytes);
  else if (options->bucket_bytes)
    return options->bucket_bytes;
  return DEFAULT_BUCKET_BYTES;
}

static bool share_generator(tn_group *group) {
  uint64_t state[2];
  tn_generator_get_state(NULL, &state[0], &state[1]);
  if (!tni_check_mpi(group, MPI_Bcast(state, 2, MPI_UINT64_T, 0, group->communicator)))
    return false;
  tn_generator_set_state(NULL, state[0], state[1]);
  return true;
}

tn_replica *tn_replica_new(tn_group *group, tn_parameters *parameters,
                           const tn_replica_options *options, tn_error **error) {
  tn_scope *scope = tn_scope_open();
  int64_t bucket_bytes = choose_bucket_bytes(options);
  if (!parameters && !tni_has_failed())
    tni_refuse(TN_ERROR_ARGUMENT, "replica_new: parameters must not be NULL");
  tn_replica *replica = tni_zeroed(1, sizeof *replica);
  tni_details details = {""};
  tni_add_details(&details, "buckets of %lld bytes", (long long)bucket_bytes);
  if (tni_agree(group, "replica_new", details.text) && replica &&
      tn_broadcast_parameters(group, parameters, 0, NULL) == TN_OK && share_generator(group)) {
    *replica =
        (tn_replica){tni_group_keep(group), parameters, bucket_bytes, .number = group->agreements};
  } else {
    free(replica);
    replica = NULL;
  }
  tni_close_with_status(scope, error);
  return replica;
}

void tn_replica_free(tn_replica *replica) {
  if (!replica) return;
  tni_buckets_free(replica->buckets);
  tni_group_release(replica->group);
  free(replica);
}

int64_t tn_replica_bucket_count(const tn_replica *replica) {
  return replica && replica->buckets ? replica->buckets->count : 0;
}

int64_t tn_replica_buckets_overlapped(const tn_replica *replica) {
  if (!replica || !replica->buckets) return 0;
  return replica->overlapped < 0 ? replica->buckets->started : replica->overlapped;
}

/* Before the pass. */

/* Lists the parameters that are trained now, and gives a digest of their names and shapes. */
static uint64_t list_trained(const tn_parameters *parameters, tn_tensor **trained, int64_t *count) {
  uint64_t digest = 0;
  for (int64_t i = 0; i < tn_parameters_count(parameters); i++) {
    if (!tn_parameters_is_trained(parameters, i)) continue;
    const char *name = tn_parameters_name(parameters, i);
    tn_tensor *parameter = trained[(*count)++] = tn_parameters_at(parameters, i);
    tni_check_sendable(CALL, name, parameter);
    tni_details shape = {""};
    tni_add_tensor_details(&shape, parameter);
    digest = tni_digest(tni_digest(digest, name), shape.text);
  }
  return digest;
}

static void drop_buckets(tn_replica *replica) {
  tni_buckets_free(replica->buckets);
  replica->buckets = NULL;
  replica->is_ordered = false;
}

/* Has a slot for each parameter that is trained, since any may have been frozen or added. */
static void fit_buckets(tn_replica *replica) {
  tn_tensor **trained = tni_zeroed(tn_parameters_count(replica->parameters), sizeof *trained);
  if (!trained) return;
  int64_t count = 0;
  uint64_t digest = list_trained(replica->parameters, trained, &count);
  if (digest != replica->digest) drop_buckets(replica);
  replica->digest = digest;
  if (!replica->buckets && !tni_has_failed())
    replica->buckets = tni_buckets_new(replica->group, trained, count, replica->bucket_bytes);
  for (int64_t i = 0; replica->buckets && i < count; i++)
    replica->buckets->slots[i].parameter = trained[i];
  free(trained);
}

typedef struct weighing {
  double seed; /* the gradient of this rank's loss: 1 if all weigh the same */
  double mean_loss;
} weighing;

static tn_tensor *weight_and_loss(tn_tensor *loss, double weight) {
  if (tni_has_failed() || !tni_check_sendable(CALL, "loss", loss)) return NULL;
  if (!(weight >= 0 && isfinite(weight)))
    tni_refuse(TN_ERROR_VALUE, "%s: weight must be finite and not negative, got %g", CALL, weight);
  if (tn_tensor_numel(loss) != 1)
    tni_refuse(TN_ERROR_SHAPE, "%s: loss must have one element, got %lld", CALL,
               (long long)tn_tensor_numel(loss));
  return tn_tensor_copy_of((double[]){weight, tn_item(loss)}, TN_FLOAT64, TN_INTS(2));
}

/* The first agreement. */
static bool weigh(tn_replica *replica, tn_tensor *loss, double weight, weighing *weighing) {
  tn_group *group = replica->group;
  tni_details subject = {""};
  tni_add_details(&subject, "replica #%lld, %lld trained parameters with the digest %llx",
                  (long long)replica->number,
                  (long long)(replica->buckets ? replica->buckets->slot_count : 0),
                  (unsigned long long)replica->digest);
  tn_tensor *pairs = tni_all_gather(group, weight_and_loss(loss, weight), CALL, subject.text);
  if (!pairs) return false;
  const double *pair = tn_tensor_data(pairs);
  double total = 0;
  double losses = 0;
  for (int32_t rank = 0; rank < group->size; rank++, pair += 2) {
    total += pair[0];
    if (pair[0] > 0) losses += pair[0] * pair[1]; /* the mean loss of no samples is NaN */
  }
  if (!(total > 0 && isfinite(total)))
    return tni_refuse(TN_ERROR_VALUE, "%s: the weights of the ranks add up to %g", CALL, total);
  *weighing = (struct weighing){weight * group->size / total, losses / total};
  return true;
}

/* The pass. */

/* A slot gets what the parameter's grad will be. Either term may be NULL. */
static void fill(tni_slot *slot, tn_tensor *earlier, tn_tensor *gradient) {
  tn_tensor *contents = tni_slot_contents(slot);
  if (earlier && gradient)
    tn_add(earlier, gradient, .out = contents);
  else if (earlier || gradient)
    tn_copy_(contents, earlier ? earlier : gradient);
  else
    tn_zero_(contents);
  tni_slot_mark_full(slot);
}

static tn_error *take_gradient(tn_invocation *call, void *context) {
  tni_slot *slot = context;
  if (slot->is_full || call->recording)
    return tn_error_new(TN_ERROR_AUTOGRAD, "replica_backward: a parameter was also reached by "
                                           "another backward pass inside this one");
  fill(slot, tn_tensor_grad(slot->parameter), call->grads[0]);
  return NULL;
}

/* The hooks last for one pass, so they come after any of the program's, and tn_backward is left as
 * it is. The loss is weighted and not the gradients, since collective operators mix the ranks'. */
static void run_pass(tn_replica *replica, tn_tensor *loss, double seed) {
  tni_buckets *buckets = replica->buckets;
  tni_slot *end = buckets->slots + buckets->slot_count;
  tni_buckets_empty(buckets);
  for (tni_slot *slot = buckets->slots; slot < end; slot++) {
    tn_hook_options hook = {TN_HOOK_FIELDS, take_gradient, .context = slot};
    slot->hook = NULL;
    tn_tensor_add_hook(slot->parameter, &hook, &slot->hook, NULL);
  }
  tn_backward_options options = {TN_BACKWARD_FIELDS,
                                 .output_grads = TN_TENSORS(tn_full_like(loss, seed))};
  replica->overlapped = -1;
  tn_differentiate(&loss, 1, &options, NULL, NULL);
  replica->overlapped = buckets->started;
  for (tni_slot *slot = buckets->slots; slot < end; slot++) {
    tn_hook_remove(slot->hook);
    if (!slot->is_full) fill(slot, tn_tensor_grad(slot->parameter), NULL);
  }
}

/* After the pass. */

/* `used` has room for a flag for each slot. */
static void store_gradients(tn_replica *replica, int8_t *used) {
  const tni_buckets *buckets = replica->buckets;
  for (int64_t i = 0; i < buckets->slot_count; i++)
    used[i] = (int8_t)(tn_tensor_grad(buckets->slots[i].parameter) != NULL);
  tni_check_mpi(replica->group, MPI_Allreduce(MPI_IN_PLACE, used, (int)buckets->slot_count,
                                              MPI_INT8_T, MPI_BOR, replica->group->communicator));
  for (int64_t i = 0; i < buckets->slot_count; i++) {
    if (!used[i]) continue;
    tn_tensor *parameter = buckets->slots[i].parameter;
    if (!tn_tensor_grad(parameter)) tn_tensor_set_grad(parameter, tn_empty_like(parameter), NULL);
    tn_copy_(tn_tensor_grad(parameter), tni_slot_contents(&buckets->slots[i]));
  }
}

/* The order of a collection need not be that of its use, so the first pass on rank 0 settles it. */
static void learn_order(tn_replica *replica) {
  tni_buckets *buckets = replica->buckets;
  if (tni_check_mpi(replica->group, MPI_Bcast(buckets->arrivals, (int)buckets->slot_count,
                                              MPI_INT64_T, 0, replica->group->communicator)))
    tni_buckets_reorder(buckets);
  replica->is_ordered = true;
}

/* Returns whether the ranks have agreed throughout. */
static bool average(tn_replica *replica, tn_tensor *loss, double seed) {
  tn_group *group = replica->group;
  int8_t *used = tni_zeroed(replica->buckets->slot_count, sizeof *used);
  group->in_pass = true;
  run_pass(replica, loss, seed);
  bool agreed = tni_agree(group, "the end of replica_backward", "");
  tni_buckets_finish(replica->buckets);
  group->in_pass = false;
  if (agreed && used) store_gradients(replica, used);
  agreed = agreed && tni_agree(group, CALL, "done");
  if (agreed && !replica->is_ordered) learn_order(replica);
  free(used);
  return agreed;
}

static tn_tensor *step_back(tn_replica *replica, tn_tensor *loss, double weight) {
  weighing weighing = {0};
  fit_buckets(replica);
  if (weigh(replica, loss, weight, &weighing) && replica->buckets &&
      average(replica, loss, weighing.seed))
    return tn_full_like(loss, weighing.mean_loss);
  drop_buckets(replica); /* on every rank, or one that had changed its own would differ in order */
  return NULL;
}

tn_tensor *tn_replica_backward(tn_replica *replica, tn_tensor *loss, double weight) {
  tn_scope *scope = tn_scope_open();
  bool grad_enabled = tn_set_grad_enabled(false);
  tn_tensor *mean_loss = NULL;
  if (replica && replica->group->in_pass)
    tni_refuse(TN_ERROR_AUTOGRAD, "%s: the group is in the middle of another pass", CALL);
  else if (replica)
    mean_loss = step_back(replica, loss, weight);
  else if (!tni_has_failed())
    tni_refuse(TN_ERROR_ARGUMENT, "%s: replica must not be NULL", CALL);
  tn_set_grad_enabled(grad_enabled);
  return tni_close_with_tensor(scope, mean_loss);
}
