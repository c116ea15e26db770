/* Batch normalisation over all the ranks. It is made of operators and one all-gather, and so has
 * gradients of every order.
 *
 * A rank works on the deviations from its own rounded mean, and the ranks' moments are merged in
 * float64, so that a large mean costs no digits. */
#include "dist/agreement.h"
#include "dist/collectives.h"

static const char CALL[] = "sync_batch_norm";

/* All but the count are float64, with an element for each channel. */
typedef struct moments {
  double count;
  tn_tensor *mean;
  tn_tensor *variance;
} moments;

typedef struct batch {
  tn_tensor *deviations;
  tn_tensor *centre;  /* float64, and constant: what they deviate from */
  tn_tensor *summary; /* the count, mean and variance as three rows */
} batch;

static tn_tensor *widened(tn_tensor *tensor) {
  return tn_to(tensor, TN_FLOAT64);
}

/* `values`, one for each channel, as a tensor of the dtype of `input` that broadcasts with it. */
static tn_tensor *by_channel(tn_tensor *values, tn_tensor *input) {
  values = tn_to(values, tn_tensor_dtype(input));
  for (int32_t axis = 2; axis < tn_tensor_rank(input); axis++)
    values = tn_unsqueeze(values, -1);
  return values;
}

static batch measure(tn_tensor *input) {
  int64_t axes[TN_MAX_RANK] = {0};
  tn_ints others = {axes, tn_tensor_rank(input) - 1};
  int64_t count = tn_tensor_size(input, 0);
  for (int32_t i = 1; i < others.count; i++) {
    axes[i] = i + 1;
    count *= tn_tensor_size(input, i + 1);
  }
  input = tn_to(input, tn_dtype_promote(tn_tensor_dtype(input), TN_FLOAT32));
  tn_tensor *centre =
      count ? tn_mean(tn_detach(input), .dim = others) : tn_sum(tn_detach(input), .dim = others);
  batch own = {tn_sub(input, by_channel(centre, input)), .centre = widened(centre)};
  /* An empty batch has zeros that depend on it, so that this rank joins in the backward pass. */
  tn_var_mean_results rest;
  if (count)
    rest = tn_var_mean(own.deviations, .dim = others, .correction = 0);
  else
    rest.mean = rest.var = tn_sum(own.deviations, .dim = others);
  tn_tensor *mean = tn_add(own.centre, widened(rest.mean));
  own.summary = tn_stack(TN_TENSORS(tn_full_like(own.centre, count), mean, widened(rest.var)));
  return own;
}

static moments merge(tn_tensor *summaries) {
  tn_tensor *counts = tn_detach(tn_select(summaries, 1, 0));
  tn_tensor *means = tn_select(summaries, 1, 1);
  double count = tn_tensor_numel(counts) ? tn_item(tn_sum(tn_select(counts, 1, 0))) : 0;
  tn_tensor *shares = tn_div(counts, fmax(count, 1));
  tn_tensor *mean = tn_sum(tn_mul(shares, means), .dim = TN_INTS(0));
  tn_tensor *spreads = tn_add(tn_select(summaries, 1, 2), tn_square(tn_sub(means, mean)));
  return (moments){count, mean, tn_sum(tn_mul(shares, spreads), .dim = TN_INTS(0))};
}

static void track(tn_tensor *running, tn_tensor *measured, double momentum) {
  tn_copy_(running, tn_add(tn_mul(measured, momentum), running, .alpha = 1 - momentum));
}

static tn_tensor *standardise(batch own, moments all, const tn_batch_norm_options *options) {
  tn_tensor *scale = tn_rsqrt(tn_add(all.variance, options->eps));
  if (options->weight) scale = tn_mul(scale, options->weight);
  tn_tensor *offset = tn_mul(tn_sub(own.centre, all.mean), scale);
  if (options->bias) offset = tn_add(offset, options->bias);
  return tn_addcmul(by_channel(offset, own.deviations), own.deviations,
                    by_channel(scale, own.deviations));
}

/* batch_norm judges the arguments, on a batch of no samples, which changes nothing. */
static bool check_arguments(tn_tensor *input, tn_tensor *running_mean, tn_tensor *running_var,
                            const tn_batch_norm_options *options) {
  if (tni_has_failed() || !tni_check_sendable(CALL, "input", input)) return false;
  if (tn_tensor_rank(input) < 2)
    return tni_refuse(TN_ERROR_SHAPE, "%s: input must have axes of samples and channels", CALL);
  (tn_batch_norm)(tn_narrow(input, 0, 0, 0), running_mean, running_var, options);
  return !tni_has_failed();
}

static tn_tensor *train(tn_group *group, tn_tensor *input, tn_tensor *running_mean,
                        tn_tensor *running_var, const tn_batch_norm_options *options) {
  batch own = {0};
  tni_details subject = {""};
  if (check_arguments(input, running_mean, running_var, options)) {
    own = measure(input);
    tni_add_details(&subject, "%lld channels of %s, eps %.15g, momentum %.15g",
                    (long long)tn_tensor_size(input, 1), tn_dtype_name(tn_tensor_dtype(input)),
                    options->eps, options->momentum);
  }
  tn_tensor *summaries = tni_all_gather(group, own.summary, CALL, subject.text);
  if (!summaries) return NULL;
  moments all = merge(summaries);
  if (all.count == 1)
    tni_refuse(TN_ERROR_SHAPE, "%s: training needs more than one value for each channel", CALL);
  tn_tensor *output = tn_to(standardise(own, all, options), tn_tensor_dtype(input));
  if (running_mean && all.count > 1) {
    bool grad_enabled = tn_set_grad_enabled(false);
    track(running_mean, all.mean, options->momentum);
    track(running_var, tn_mul(all.variance, all.count / (all.count - 1)), options->momentum);
    tn_set_grad_enabled(grad_enabled);
  }
  return output;
}

tn_tensor *(tn_sync_batch_norm)(tn_group *group, tn_tensor *input, tn_tensor *running_mean,
                                tn_tensor *running_var, const tn_batch_norm_options *options) {
  tn_scope *scope = tn_scope_open();
  if (options && options->out) tni_refuse(TN_ERROR_ARGUMENT, "%s: there is no out form", CALL);
  tn_tensor *output = options && options->training
                          ? train(group, input, running_mean, running_var, options)
                          : (tn_batch_norm)(input, running_mean, running_var, options);
  return tni_close_with_tensor(scope, output);
}
