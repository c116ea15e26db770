/* When one of three ranks differs or fails, all of them hear of it, and none waits for ever. */
#include <tenon/extension.h>

#include "base/memory.h"
#include "dist/job.h"

static void assert_usable(void) {
  assert_values(tn_all_reduce(group, DOUBLES(rank), "sum"), 3);
}

static void different_arguments_are_named(void **state) {
  tn_all_reduce(group, tn_ones(rank == 2 ? TN_INTS(3, 2) : TN_INTS(2, 3)), "sum");
  assert_failed(state, TN_ERROR_VALUE,
                "all_reduce: rank 0 is at all_reduce(float32[2,3], sum), but rank 2 is at "
                "all_reduce(float32[3,2], sum)");
  tn_all_gather(group, tn_ones(TN_INTS(2), .dtype = rank ? TN_INT32 : TN_FLOAT32));
  assert_failed(state, TN_ERROR_VALUE, "(float32[2]), but rank 1 is at all_gather(int32[2])");
  tn_all_reduce(group, DOUBLES(1), rank == 1 ? "max" : "min");
  assert_failed(state, TN_ERROR_VALUE, "rank 1 is at all_reduce(float64[1], max)");
  tn_broadcast(group, DOUBLES(1), rank);
  assert_failed(state, TN_ERROR_VALUE, "root 0), but rank 1 is at broadcast(float64[1], root 1)");
  tn_all_reduce(group, rank ? DOUBLES(1) : LEAF(1), "sum");
  assert_failed(state, TN_ERROR_VALUE, "float64[1] with a gradient");
  assert_usable();
}

static void different_calls_break_the_group(void **state) {
  if (rank == 1)
    tn_group_barrier(group, NULL);
  else
    tn_all_gather(group, DOUBLES(1));
  assert_failed(state, TN_ERROR_VALUE, "all_gather(float64[1]), but rank 1 is at group_barrier");
  if (rank == 0) return; /* the others no longer wait for it */
  tn_all_gather(group, DOUBLES(1));
  assert_failed(state, TN_ERROR_VALUE, "all_gather: the ranks are out of step");
}

static void a_failed_scope_fails_the_others(void **state) {
  if (rank == 1) tn_report(tn_error_new(TN_ERROR_FILE, "no such batch"), NULL);
  assert_non_null(tn_tensor_error(tn_all_reduce(group, DOUBLES(1), "sum")));
  assert_failed(state, TN_ERROR_FILE,
                rank == 1 ? "no such batch" : "all_reduce: rank 1 has failed: no such batch");
  tn_broadcast(group, rank == 2 ? NULL : DOUBLES(1), 0);
  assert_failed(state, TN_ERROR_ARGUMENT, "broadcast: input must not be NULL");
  assert_usable();
}

static void a_rank_that_leaves_early_fails_the_others(void **state) {
  if (rank == 2) {
    tn_group_leave(group, NULL);
    group = NULL;
  } else {
    tn_all_reduce(group, DOUBLES(1), "sum");
  }
  assert_failed(state, TN_ERROR_VALUE, "rank 2 is at group_leave");
}

static void gradients_of_different_calls_do_not_mix(void **state) {
  tn_tensor *first = tn_all_reduce(group, LEAF(1), "sum");
  tn_tensor *second = tn_all_reduce(group, LEAF(1), "sum");
  tn_backward(rank ? first : second);
  assert_failed(state, TN_ERROR_VALUE, "out of step: rank 0 is at the gradient of all_reduce #");
}

/* A model with a collective operator between its two parameters. */
typedef struct model {
  tn_parameters *parameters;
  tn_tensor *inner, *outer, *hidden;
} model;

static model new_model(void) {
  model made = {tn_parameters_new(NULL), .hidden = NULL};
  made.inner = tn_parameters_create(made.parameters, "inner", TN_INTS(300), .val = 2);
  made.outer = tn_parameters_create(made.parameters, "outer", TN_INTS(300), .val = 3);
  return made;
}

static tn_replica *replicate(tn_group *ranks, model *m) {
  return tn_replica_new(ranks, m->parameters, &(tn_replica_options){TN_REPLICA_FIELDS, 512}, NULL);
}

static tn_tensor *loss_of(tn_group *ranks, model *m) {
  m->hidden = tn_all_reduce(ranks, tn_mul(m->inner, rank + 1), "mean");
  return tn_sum(tn_mul(m->hidden, m->outer));
}

static void assert_learns(tn_replica *replica, model *m) {
  tn_parameters_zero_grad(m->parameters);
  tn_replica_backward(replica, loss_of(group, m), 1);
  assert_close(tn_tensor_grad(m->inner), tn_full(TN_INTS(300), 6.0), 1e-6);
  assert_close(tn_tensor_grad(m->outer), tn_full(TN_INTS(300), 4.0), 1e-6);
}

static void replicas_must_be_alike(void **state) {
  model m = new_model();
  assert_null(tn_replica_new(group, m.parameters,
                             &(tn_replica_options){TN_REPLICA_FIELDS, rank ? 8 : 4}, NULL));
  assert_failed(state, TN_ERROR_VALUE, "rank 1 is at replica_new(buckets of 8 bytes)");
  if (rank) tn_parameters_create(m.parameters, "extra", TN_INTS(2));
  assert_null(replicate(group, &m));
  assert_failed(state, TN_ERROR_VALUE, "(2 tensors), but rank 1 is at broadcast_parameters(3");
  if (!rank) tn_parameters_create(m.parameters, "extra", TN_INTS(3));
  assert_null(replicate(group, &m));
  assert_failed(state, TN_ERROR_VALUE, "rank 1 is at broadcast_parameters(extra, float32[2]");
  tn_parameters_free(m.parameters);
}

static void packed_buffers_must_be_equal_already(void **state) {
  tn_parameters *parameters = tn_parameters_new(NULL);
  tn_tensor *same = tn_pack_weight(tn_full(TN_INTS(2, 3), NAN), "bfloat16");
  tn_parameters_add_buffer(parameters, "same", same);
  assert_int_equal(tn_broadcast_parameters(group, parameters, 0, NULL), TN_OK);
  tn_tensor *own = tn_pack_weight(tn_full(TN_INTS(2, 3), rank == 2 ? 2.0 : 1.0), "int8");
  tn_parameters_add_buffer(parameters, "own", own);
  tn_broadcast_parameters(group, parameters, 0, NULL);
  assert_failed(state, TN_ERROR_VALUE, "'own' is immutable, and differs from that of rank 0");
  tn_broadcast(group, rank == 1 ? same : tn_ones(TN_INTS(2, 3)), 0);
  assert_failed(state, TN_ERROR_VALUE, "input must be strided, got packed");
  tn_parameters_free(parameters);
  assert_usable();
}

static void a_pass_starts_on_all_ranks_or_none(void **state) {
  model m = new_model();
  tn_replica *replica = replicate(group, &m);
  assert_learns(replica, &m);
  if (rank == 1) tn_parameters_freeze(m.parameters, "outer", NULL);
  tn_replica_backward(replica, loss_of(group, &m), 1);
  assert_failed(state, TN_ERROR_VALUE, "1 trained parameters");
  tn_parameters_unfreeze(m.parameters, "outer", NULL);
  tn_replica_backward(replica, loss_of(group, &m), rank == 2 ? -1 : 1);
  assert_failed(state, TN_ERROR_VALUE, "weight must be finite and not negative, got -1");
  tn_replica_backward(replica, loss_of(group, &m), 0);
  assert_failed(state, TN_ERROR_VALUE, "the weights of the ranks add up to 0");
  tn_replica_backward(replica, tn_mul(loss_of(group, &m), tn_ones(TN_INTS(rank + 1))), 1);
  assert_failed(state, TN_ERROR_SHAPE, "loss must have one element");
  assert_learns(replica, &m);
  tn_replica_free(replica);
  tn_parameters_free(m.parameters);
}

static tn_error *stumble(tn_invocation *call, void *context) {
  (void)call;
  (void)context;
  return tn_error_new(TN_ERROR_CALLBACK, "stumbled");
}

static void a_failure_halfway_through_a_pass_reaches_all(void **state) {
  model m = new_model();
  tn_replica *replica = replicate(group, &m);
  tn_hook_options failing = {TN_HOOK_FIELDS, .callback = stumble};
  tn_hook *hook = NULL;
  if (rank == 1) tn_tensor_add_hook(m.inner, &failing, &hook, NULL);
  tn_replica_backward(replica, loss_of(group, &m), 1);
  assert_failed(state, TN_ERROR_CALLBACK, "stumbled");
  tn_hook_remove(hook);
  assert_learns(replica, &m);

  /* This one leaves the others at the collective operator, with buckets on their way. */
  tn_tensor *loss = loss_of(group, &m);
  if (rank == 1) tn_tensor_add_hook(m.hidden, &failing, NULL, NULL);
  tn_replica_backward(replica, loss, 1);
  assert_failed(state, TN_ERROR_CALLBACK, "stumbled");
  tn_replica_free(replica);
  tn_parameters_free(m.parameters);
}

/* Returns whether an allocation failed. A rank without an error must have the right gradients. */
static bool step_with_allocations(int64_t count) {
  tn_group *ranks = tn_group_join(NULL);
  tn_scope *step = tn_scope_open();
  model m = new_model();
  if (rank == 1) tni_fail_allocations_after(count);
  tn_replica *replica = replicate(ranks, &m);
  tn_replica_backward(replica, loss_of(ranks, &m), 1);
  int ran_out = tni_fail_allocations_after(-1);
  if (!tn_scope_error(step)) {
    assert_close(tn_tensor_grad(m.inner), tn_full(TN_INTS(300), 6.0), 1e-6);
    assert_close(tn_tensor_grad(m.outer), tn_full(TN_INTS(300), 4.0), 1e-6);
  }
  tn_status status = tn_group_leave(ranks, NULL);
  MPI_Bcast(&ran_out, 1, MPI_INT, 1, MPI_COMM_WORLD);
  assert_int_equal(status, ran_out ? TN_ERROR_MEMORY : TN_OK);
  tn_replica_free(replica);
  tn_parameters_free(m.parameters);
  tn_scope_clear_error(step);
  tn_scope_close(step);
  return ran_out;
}

static void one_rank_may_run_out_of_memory_anywhere(void **state) {
  (void)state;
  int64_t count = 0;
  while (step_with_allocations(count))
    count++;
  assert_true(count > 50);
}

int main(void) {
  start_job();
  const struct CMUnitTest tests[] = {
      IN_GROUP(different_arguments_are_named),
      IN_GROUP(different_calls_break_the_group),
      IN_GROUP(a_failed_scope_fails_the_others),
      IN_GROUP(a_rank_that_leaves_early_fails_the_others),
      IN_GROUP(gradients_of_different_calls_do_not_mix),
      IN_GROUP(replicas_must_be_alike),
      IN_GROUP(packed_buffers_must_be_equal_already),
      IN_GROUP(a_pass_starts_on_all_ranks_or_none),
      IN_GROUP(a_failure_halfway_through_a_pass_reaches_all),
      IN_GROUP(one_rank_may_run_out_of_memory_anywhere),
  };
  return end_job(cmocka_run_group_tests(tests, NULL, NULL));
}
