/* Optimisers over a collection of parameters. Errors, options, patterns and failed scopes are as in
 * parameters.h: so a failed backward pass is never followed by a step. */
#ifndef TENON_OPTIMIZER_H
#define TENON_OPTIMIZER_H

#include <tenon/parameters.h>

typedef struct tn_optimizer tn_optimizer;

/* The kinds, their settings and the defaults are those of torch.optim. A setting is absent while it
 * is NaN, or -1 for a switch. One that the kind does not take is refused. All take `maximize`.
 *
 *   "sgd"      lr = 1e-3, weight_decay = 0, momentum = 0, dampening = 0, nesterov
 *   "adam"     lr = 1e-3, weight_decay = 0, beta1 = 0.9, beta2 = 0.999, eps = 1e-8, amsgrad
 *   "adamw"    the same, but weight_decay = 0.01
 *   "rmsprop"  lr = 0.01, weight_decay = 0, alpha = 0.99, eps = 1e-8, momentum = 0, centered
 *   "adagrad"  lr = 0.01, weight_decay = 0, lr_decay = 0, initial_accumulator_value = 0,
 *              eps = 1e-10 */
typedef struct tn_optimizer_options {
  uint32_t field_count TN_DEFAULT(14);
  double lr TN_DEFAULT(TN_NO_FLOAT);
  double weight_decay TN_DEFAULT(TN_NO_FLOAT);
  double momentum TN_DEFAULT(TN_NO_FLOAT);
  double dampening TN_DEFAULT(TN_NO_FLOAT);
  double beta1 TN_DEFAULT(TN_NO_FLOAT);
  double beta2 TN_DEFAULT(TN_NO_FLOAT);
  double eps TN_DEFAULT(TN_NO_FLOAT);
  double alpha TN_DEFAULT(TN_NO_FLOAT);
  double lr_decay TN_DEFAULT(TN_NO_FLOAT);
  double initial_accumulator_value TN_DEFAULT(TN_NO_FLOAT);
  int32_t nesterov TN_DEFAULT(-1);
  int32_t amsgrad TN_DEFAULT(-1);
  int32_t centered TN_DEFAULT(-1);
  int32_t maximize TN_DEFAULT(-1);
} tn_optimizer_options;
#define tn_optimizer_defaults                                                                      \
  .lr = TN_NO_FLOAT, .weight_decay = TN_NO_FLOAT, .momentum = TN_NO_FLOAT,                         \
  .dampening = TN_NO_FLOAT, .beta1 = TN_NO_FLOAT, .beta2 = TN_NO_FLOAT, .eps = TN_NO_FLOAT,        \
  .alpha = TN_NO_FLOAT, .lr_decay = TN_NO_FLOAT, .initial_accumulator_value = TN_NO_FLOAT,         \
  .nesterov = -1, .amsgrad = -1, .centered = -1, .maximize = -1, .field_count = 14

/* It also covers parameters that are added later. NULL after a failure. */
TN_API tn_optimizer *tn_optimizer_new(tn_parameters *parameters, const char *kind,
                                      const tn_optimizer_options *options TN_DEFAULT(NULL),
                                      tn_error **error TN_DEFAULT(NULL));
TN_API void tn_optimizer_free(tn_optimizer *optimizer);

/* Changes the settings that are given, for the parameters that now match `pattern`. */
TN_API tn_status tn_optimizer_configure(tn_optimizer *optimizer, const char *pattern,
                                        const tn_optimizer_options *options,
                                        tn_error **error TN_DEFAULT(NULL));

/* Gives every parameter this `lr`. */
TN_API tn_status tn_optimizer_set_lr(tn_optimizer *optimizer, double lr, tn_error **error);

/* For a schedule: later steps use `factor` times each parameter's `lr`. It is 1 at first. */
TN_API tn_status tn_optimizer_set_lr_factor(tn_optimizer *optimizer, double factor,
                                            tn_error **error);

/* Updates each parameter that is not frozen and has a gradient, which stays as it is. A parameter's
 * state is made at its first step, in float32 for a 16-bit parameter. If a step fails part of the
 * way, for lack of memory, the earlier parameters have taken it. */
TN_API tn_status tn_optimizer_step(tn_optimizer *optimizer, tn_error **error);

/* Of the parameter `name`: how many steps it has taken, or -1; a setting such as "lr", or NaN; and
 * a tensor of its state such as "exp_avg", borrowed, or NULL. */
TN_API int64_t tn_optimizer_steps(const tn_optimizer *optimizer, const char *name);
TN_API double tn_optimizer_setting(const tn_optimizer *optimizer, const char *name,
                                   const char *setting);
TN_API tn_tensor *tn_optimizer_state(const tn_optimizer *optimizer, const char *name,
                                     const char *state);

#endif
