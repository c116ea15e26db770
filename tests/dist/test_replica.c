/* Two or three ranks, each with a share of a batch, against one process with the whole of it. */
#include "dist/job.h"

enum { BATCH = 64, FEATURES = 20, HIDDEN = 32, CLASSES = 5, STEPS = 200 };

typedef struct network {
  tn_parameters *parameters;
  tn_group *group; /* NULL for the one process */
  bool normalises, recomputes;
} network;

static void add_layer(tn_parameters *parameters, const char *name, int64_t rows, int64_t columns) {
  tn_parameters_create(parameters, name, TN_INTS(rows, columns), .init = "xavier_uniform");
}

static network new_network(tn_group *ranks, bool normalises) {
  tn_manual_seed(7);
  tn_parameters *parameters = tn_parameters_new(NULL);
  add_layer(parameters, "first", HIDDEN, FEATURES);
  tn_parameters_create(parameters, "scale", TN_INTS(HIDDEN), .val = 1);
  tn_parameters_create(parameters, "shift", TN_INTS(HIDDEN));
  tn_parameters_add_buffer(parameters, "mean", tn_zeros(TN_INTS(HIDDEN)));
  tn_parameters_add_buffer(parameters, "variance", tn_ones(TN_INTS(HIDDEN)));
  add_layer(parameters, "second", HIDDEN, HIDDEN);
  add_layer(parameters, "last", CLASSES, HIDDEN);
  return (network){parameters, ranks, normalises, false};
}

static tn_tensor *part(const network *net, const char *name) {
  return tn_parameters_find(net->parameters, name);
}

static tn_tensor *trunk(tn_tensors inputs, void *context) {
  const network *net = context;
  tn_tensor *x = tn_linear(inputs.data[0], part(net, "first"));
  tn_batch_norm_options options = {tn_batch_norm_defaults, .weight = part(net, "scale"),
                                   .bias = part(net, "shift"), .training = true};
  if (!net->normalises)
    x = tn_addcmul(options.bias, x, options.weight);
  else if (net->group)
    x = (tn_sync_batch_norm)(net->group, x, part(net, "mean"), part(net, "variance"), &options);
  else
    x = (tn_batch_norm)(x, part(net, "mean"), part(net, "variance"), &options);
  return tn_tanh(tn_linear(tn_gelu(x), part(net, "second")));
}

/* The label is that of the largest of the first features. */
static tn_tensor *loss_of(network *net, tn_tensor *batch) {
  tn_tensors inputs = TN_TENSORS(batch);
  tn_tensor *hidden = net->recomputes ? tn_recompute(trunk, inputs, net) : trunk(inputs, net);
  tn_tensor *labels = tn_argmax(tn_narrow(batch, 1, 0, CLASSES), .dim = 1);
  return tn_cross_entropy(tn_linear(hidden, part(net, "last")), labels);
}

static tn_tensor *new_batch(void) {
  return tn_randn(TN_INTS(BATCH, FEATURES));
}

static const int64_t *usual_shares(void) {
  static const int64_t halves[] = {32, 32, 0};
  static const int64_t unequal[] = {7, 40, 17};
  return size == 2 ? halves : unequal;
}

static tn_replica *replicate(tn_parameters *parameters, int64_t bucket_bytes) {
  return tn_replica_new(group, parameters, &(tn_replica_options){TN_REPLICA_FIELDS, bucket_bytes},
                        NULL);
}

/* The same model twice. */
typedef struct pair {
  network one, many;
  tn_replica *replica;
} pair;

static pair new_pair(bool normalises) {
  pair made = {new_network(NULL, normalises), new_network(group, normalises), NULL};
  made.replica = replicate(made.many.parameters, 1000);
  return made;
}

static void free_pair(pair *p) {
  tn_replica_free(p->replica);
  tn_parameters_free(p->one.parameters);
  tn_parameters_free(p->many.parameters);
}

/* Returns the loss of the one process, and of the ranks, as two elements. */
static tn_tensor *step_back(pair *p, const int64_t *shares) {
  tn_tensor *batch = new_batch();
  tn_tensor *loss = loss_of(&p->one, batch);
  tn_backward(loss);
  tn_tensor *own = loss_of(&p->many, own_rows(batch, shares));
  return tn_stack(TN_TENSORS(loss, tn_replica_backward(p->replica, own, (double)shares[rank])));
}

static void assert_same_gradients(const pair *p) {
  for (int64_t i = 0; i < tn_parameters_count(p->one.parameters); i++) {
    tn_tensor *expected = tn_tensor_grad(tn_parameters_at(p->one.parameters, i));
    tn_tensor *actual = tn_tensor_grad(tn_parameters_at(p->many.parameters, i));
    assert_int_equal(!expected, !actual);
    if (!expected) continue;
    assert_close(actual, expected, 1e-6);
    assert_same_everywhere(actual);
  }
}

static void follow(bool normalises, const char *kind, tn_optimizer_options options) {
  pair p = new_pair(normalises);
  tn_optimizer *of_one = (tn_optimizer_new)(p.one.parameters, kind, &options, NULL);
  tn_optimizer *of_many = (tn_optimizer_new)(p.many.parameters, kind, &options, NULL);
  double worst = 0;
  int64_t live_bytes = 0;
  for (int step = 0; step < STEPS; step++) {
    tn_scope *inner = tn_scope_open();
    const float *losses = tn_tensor_data(step_back(&p, usual_shares()));
    assert_null(tn_scope_error(inner));
    assert_true(fabsf(losses[0] - losses[1]) <= 1e-5);
    assert_true(step == 0 ? losses[1] > 1.4 : step < STEPS - 1 || losses[1] < 0.5);
    worst = fmax(worst, fabsf(losses[0] - losses[1]));
    tn_optimizer_step(of_one, NULL);
    tn_optimizer_step(of_many, NULL);
    tn_parameters_zero_grad(p.one.parameters);
    tn_parameters_zero_grad(p.many.parameters);
    tn_scope_close(inner);
    if (step == 0) live_bytes = tn_live_bytes();
  }
  print_message("%d ranks, %s, %s batch norm: the loss is within %.2g for %d steps\n", size, kind,
                normalises ? "with" : "without", worst, STEPS);
  assert_int_equal(tn_live_bytes(), live_bytes);
  for (int64_t i = 0; i < tn_parameters_count(p.many.parameters); i++)
    assert_same_everywhere(tn_parameters_at(p.many.parameters, i));
  assert_close(part(&p.many, "variance"), part(&p.one, "variance"), 1e-5);
  tn_optimizer_free(of_one);
  tn_optimizer_free(of_many);
  free_pair(&p);
}

static void the_ranks_follow_the_loss_of_one_process(void **state) {
  (void)state;
  for (int normalises = 0; normalises < 2; normalises++) {
    follow(normalises, "sgd",
           (tn_optimizer_options){tn_optimizer_defaults, .lr = 0.05, .momentum = 0.9});
    follow(normalises, "adamw", (tn_optimizer_options){tn_optimizer_defaults, .lr = 0.01});
  }
}

static void a_batch_may_be_empty_and_the_model_recomputed(void **state) {
  (void)state;
  for (int variant = 0; variant < 4; variant++) {
    pair p = new_pair(variant & 1);
    p.many.recomputes = variant & 2;
    tn_tensor *losses = step_back(&p, size == 2 ? (int64_t[]){0, 64, 0} : (int64_t[]){9, 0, 55});
    assert_close(tn_select(losses, 0, 1), tn_select(losses, 0, 0), 1e-6);
    assert_same_gradients(&p);
    free_pair(&p);
  }
}

static void parameters_may_be_frozen_and_thawed(void **state) {
  (void)state;
  pair p = new_pair(true);
  for (int round = 0; round < 3; round++) {
    tn_parameters *both[] = {p.one.parameters, p.many.parameters};
    for (int i = 0; i < 2; i++) {
      (round == 1 ? tn_parameters_freeze : tn_parameters_unfreeze)(both[i], "s*", NULL);
      tn_parameters_zero_grad(both[i]);
    }
    step_back(&p, usual_shares());
    assert_same_gradients(&p);
    assert_int_equal(tn_replica_bucket_count(p.replica), round == 1 ? 4 : 8);
  }
  free_pair(&p);
}

static void gradients_accumulate_with_and_without_communication(void **state) {
  (void)state;
  pair p = new_pair(false);
  step_back(&p, usual_shares());
  tn_tensor *batch = new_batch();
  tn_backward(loss_of(&p.one, batch));
  /* Rank 0 alone takes this pass, so it cannot involve the others. */
  if (rank == 0) tn_backward(tn_mul(loss_of(&p.many, batch), size));
  step_back(&p, usual_shares());
  assert_same_gradients(&p);
  free_pair(&p);
}

static void a_replica_starts_from_rank_0(void **state) {
  (void)state;
  tn_manual_seed((uint64_t)rank);
  tn_parameters *parameters = tn_parameters_new(NULL);
  tn_tensor *weight = tn_parameters_add(parameters, "weight", tn_t(tn_randn(TN_INTS(3, 4))));
  tn_tensor *frozen = tn_parameters_add(parameters, "frozen", DOUBLES(rank + 5));
  tn_tensor *count = tn_parameters_add_buffer(parameters, "count", tn_full(TN_INTS(1), rank + 1));
  tn_parameters_freeze(parameters, "frozen", NULL);
  tn_replica_free(tn_replica_new(group, parameters, NULL, NULL));
  assert_same_everywhere(weight);
  assert_values(frozen, 5);
  assert_values(count, 1);
  assert_same_everywhere(tn_rand(TN_INTS(3)));
  tn_parameters_free(parameters);
}

static tn_error *double_gradient(tn_invocation *call, void *context) {
  (void)context;
  tn_give_gradient(call, 0, tn_mul(call->grads[0], 2));
  return NULL;
}

static void parameters_may_be_tied_unused_hooked_or_of_any_dtype(void **state) {
  (void)state;
  tn_parameters *all = tn_parameters_new(NULL);
  tn_tensor *tied = tn_parameters_add(all, "tied", DOUBLES(1, 2, 3));
  tn_tensor *never = tn_parameters_create(all, "never", TN_INTS(4));
  tn_tensor *once = tn_parameters_create(all, "once", TN_INTS(2));
  tn_tensor *narrow = tn_parameters_create(all, "narrow", TN_INTS(9), .dtype = TN_BFLOAT16);
  tn_tensor *turned = tn_parameters_add(all, "turned", tn_t(tn_zeros(TN_INTS(2, 3))));
  tn_tensor *empty = tn_parameters_create(all, "empty", TN_INTS(0), .dtype = TN_FLOAT16);
  tn_parameters_add(all, "again", tied);
  tn_replica *replica = replicate(all, 6);
  tn_tensor_add_hook(tied, &(tn_hook_options){TN_HOOK_FIELDS, .callback = double_gradient}, NULL,
                     NULL);
  tn_tensor *ramp = tn_reshape(tn_arange_end(6.0), TN_INTS(3, 2));
  for (int round = 0; round < 2; round++) {
    tn_parameters_zero_grad(all);
    tn_tensor *loss = tn_add(tn_sum(tn_mul(tied, tied)), tn_sum(tn_mul(narrow, 2 * rank)));
    loss = tn_add(loss, tn_sum(empty));
    if (rank == 1) loss = tn_add(loss, tn_mul(tn_sum(once), size));
    if (rank == 0) loss = tn_add(loss, tn_mul(tn_sum(tn_mul(turned, ramp)), size));
    tn_replica_backward(replica, loss, 1);
    assert_values(tn_tensor_grad(tied), 4, 8, 12);
    assert_null(tn_tensor_grad(never));
    assert_values(tn_tensor_grad(once), 1, 1);
    assert_close(tn_tensor_grad(narrow), tn_full_like(narrow, size - 1), 0);
    assert_close(tn_tensor_grad(turned), ramp, 0);
    assert_int_equal(tn_tensor_strides(tn_tensor_grad(turned)).data[0], 1);
  }
  tn_replica_free(replica);
  tn_parameters_free(all);
}

typedef struct probe {
  tn_replica *replica;
  int64_t started;
} probe;

static tn_error *count_started(tn_invocation *call, void *context) {
  (void)call;
  probe *seen = context;
  seen->started = tn_replica_buckets_overlapped(seen->replica);
  return NULL;
}

/* Eight layers of a bucket each, watched halfway. Returns how many buckets had started by then. */
static int64_t started_halfway(tn_replica *replica, tn_parameters *layers, bool backwards) {
  probe seen = {replica, -1};
  tn_tensor *x = tn_ones(TN_INTS(2, 16));
  for (int i = 0; i < 8; i++) {
    x = tn_linear(x, tn_parameters_at(layers, backwards ? 7 - i : i));
    if (i == 3)
      tn_tensor_add_hook(x, &(tn_hook_options){TN_HOOK_FIELDS, count_started, .context = &seen},
                         NULL, NULL);
  }
  tn_replica_backward(replica, tn_sum(x), 1);
  assert_int_equal(tn_replica_bucket_count(replica), 8);
  assert_int_equal(tn_replica_buckets_overlapped(replica), 8);
  return seen.started;
}

static void buckets_start_while_the_pass_goes_on(void **state) {
  (void)state;
  tn_parameters *layers = tn_parameters_new(NULL);
  for (char name[] = "0"; name[0] < '8'; name[0]++)
    add_layer(layers, name, 16, 16);
  tn_replica *replica = replicate(layers, 16 * 16 * 4);
  assert_int_equal(started_halfway(replica, layers, false), 4);
  tn_replica_free(replica);

  /* Layers that are listed against the order of their use overlap from the second pass on. */
  replica = replicate(layers, 16 * 16 * 4);
  assert_int_equal(started_halfway(replica, layers, true), 0);
  assert_int_equal(started_halfway(replica, layers, true), 4);
  tn_replica_free(replica);
  tn_parameters_free(layers);
}

static void the_size_of_buckets_changes_no_bit(void **state) {
  (void)state;
  tn_tensor *batch = own_rows(new_batch(), usual_shares());
  tn_tensor *grads[2];
  for (int i = 0; i < 2; i++) {
    network net = new_network(group, true);
    tn_replica *replica = replicate(net.parameters, i ? 100 : 0);
    tn_replica_backward(replica, loss_of(&net, batch), 1);
    grads[i] = tn_clone(tn_tensor_grad(part(&net, "first")));
    tn_replica_free(replica);
    tn_parameters_free(net.parameters);
  }
  assert_close(grads[0], grads[1], 0);
}

int main(void) {
  start_job();
  const struct CMUnitTest tests[] = {
      IN_GROUP(the_ranks_follow_the_loss_of_one_process),
      IN_GROUP(a_batch_may_be_empty_and_the_model_recomputed),
      IN_GROUP(parameters_may_be_frozen_and_thawed),
      IN_GROUP(gradients_accumulate_with_and_without_communication),
      IN_GROUP(a_replica_starts_from_rank_0),
      IN_GROUP(parameters_may_be_tied_unused_hooked_or_of_any_dtype),
      IN_GROUP(buckets_start_while_the_pass_goes_on),
      IN_GROUP(the_size_of_buckets_changes_no_bit),
  };
  return end_job(cmocka_run_group_tests(tests, NULL, NULL));
}
