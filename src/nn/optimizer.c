#include "nn/optimizer.h"

#include "base/memory.h"
#include "nn/calls.h"
#include "nn/parameters.h"
#include "tensor/scope.h"

static tn_error *create(tn_parameters *parameters, const char *kind,
                        const tn_optimizer_options *options, tn_optimizer **optimizer) {
  const tni_method *method = NULL;
  TNI_TRY(tni_check_ready(parameters, "collection"));
  TNI_TRY(tni_find_method(kind, &method));
  tni_settings settings = tni_default_settings(method);
  TNI_TRY(tni_apply_options(method, options, &settings));
  TNI_TRY(tni_check_settings(method, &settings));
  *optimizer = tni_allocate(sizeof **optimizer);
  if (!*optimizer) return tni_out_of_memory();
  **optimizer = (tn_optimizer){parameters, method, .blank.settings = settings, .lr_factor = 1};
  tni_reference(&parameters->references);
  return NULL;
}

tn_optimizer *tn_optimizer_new(tn_parameters *parameters, const char *kind,
                               const tn_optimizer_options *options, tn_error **error) {
  tn_optimizer *optimizer = NULL;
  tni_report(tni_blame("optimizer_new", create(parameters, kind, options, &optimizer)), error);
  return optimizer;
}

void tn_optimizer_free(tn_optimizer *optimizer) {
  if (!optimizer) return;
  for (size_t i = 0; i < optimizer->count; i++)
    tni_drop_states(&optimizer->slots[i], ~0u);
  tni_free(optimizer->slots);
  tn_parameters_free(optimizer->parameters);
  tni_free(optimizer);
}

const tni_slot *tni_slot_at(const tn_optimizer *optimizer, int64_t index) {
  return (size_t)index < optimizer->count ? &optimizer->slots[index] : &optimizer->blank;
}

tn_error *tni_catch_up(tn_optimizer *optimizer) {
  size_t needed = (size_t)tn_parameters_count(optimizer->parameters);
  if (optimizer->count == needed) return NULL;
  if (!tni_reserve(&optimizer->slots, &optimizer->capacity, needed, sizeof(tni_slot)))
    return tni_out_of_memory();
  while (optimizer->count < needed)
    optimizer->slots[optimizer->count++] = optimizer->blank;
  return NULL;
}

/* With `commit` false, it only checks. */
static tn_error *change_matches(tn_optimizer *optimizer, const char *pattern,
                                const tn_optimizer_options *options, bool commit) {
  const tn_parameters *parameters = optimizer->parameters;
  for (int64_t i = -1; (i = tni_next_match(parameters, pattern, i)) >= 0;) {
    tni_slot *slot = &optimizer->slots[tni_member_at(parameters, i)->first];
    tni_settings changed = slot->settings;
    TNI_TRY(tni_apply_options(optimizer->method, options, &changed));
    if (commit)
      slot->settings = changed;
    else
      TNI_TRY(tni_check_settings(optimizer->method, &changed));
  }
  return NULL;
}

static tn_error *configure(tn_optimizer *optimizer, const char *pattern,
                           const tn_optimizer_options *options) {
  TNI_TRY(tni_check_ready(optimizer, "optimiser"));
  TNI_TRY(tni_check_pattern(optimizer->parameters, pattern));
  TNI_TRY(tni_catch_up(optimizer));
  TNI_TRY(change_matches(optimizer, pattern, options, false));
  return change_matches(optimizer, pattern, options, true);
}

tn_status tn_optimizer_configure(tn_optimizer *optimizer, const char *pattern,
                                 const tn_optimizer_options *options, tn_error **error) {
  return tni_report(tni_blame("optimizer_configure", configure(optimizer, pattern, options)),
                    error);
}

static tn_error *check_rate(const tn_optimizer *optimizer, const char *name, double rate) {
  TNI_TRY(tni_check_ready(optimizer, "optimiser"));
  if (rate >= 0 && isfinite(rate)) return NULL;
  return tni_fail(TN_ERROR_VALUE, "%s must be finite and not negative, got %g", name, rate);
}

static tn_error *set_lr(tn_optimizer *optimizer, double lr) {
  TNI_TRY(check_rate(optimizer, "lr", lr));
  int at = tni_setting_index(optimizer->method, "lr");
  optimizer->blank.settings.values[at] = lr;
  for (size_t i = 0; i < optimizer->count; i++)
    optimizer->slots[i].settings.values[at] = lr;
  return NULL;
}

tn_status tn_optimizer_set_lr(tn_optimizer *optimizer, double lr, tn_error **error) {
  return tni_report(tni_blame("optimizer_set_lr", set_lr(optimizer, lr)), error);
}

static tn_error *set_lr_factor(tn_optimizer *optimizer, double factor) {
  TNI_TRY(check_rate(optimizer, "factor", factor));
  optimizer->lr_factor = factor;
  return NULL;
}

tn_status tn_optimizer_set_lr_factor(tn_optimizer *optimizer, double factor, tn_error **error) {
  return tni_report(tni_blame("optimizer_set_lr_factor", set_lr_factor(optimizer, factor)), error);
}

/* With `commit` false, it only makes the state, so that a lack of memory for that leaves every
 * parameter as it was. */
static tn_error *step_each(tn_optimizer *optimizer, bool commit) {
  const tn_parameters *parameters = optimizer->parameters;
  for (int64_t i = 0; i < tn_parameters_count(parameters); i++) {
    tn_tensor *parameter = tn_parameters_at(parameters, i);
    tn_tensor *grad = parameter->tracking.grad;
    if (!grad || !tn_parameters_is_trained(parameters, i)) continue;
    tni_slot *slot = &optimizer->slots[i];
    TNI_TRY(tni_blame(
        tn_parameters_name(parameters, i),
        commit ? tni_take_step(optimizer->method, slot, parameter, grad, optimizer->lr_factor)
               : tni_prepare_slot(optimizer->method, slot, parameter)));
  }
  return NULL;
}

static tn_error *step(tn_optimizer *optimizer) {
  TNI_TRY(tni_check_ready(optimizer, "optimiser"));
  TNI_TRY(tni_catch_up(optimizer));
  tn_error *error = step_each(optimizer, false);
  if (!error) error = step_each(optimizer, true);
  for (size_t i = 0; error && i < optimizer->count; i++)
    tni_drop_states(&optimizer->slots[i], optimizer->slots[i].unused);
  return error;
}

tn_status tn_optimizer_step(tn_optimizer *optimizer, tn_error **error) {
  return tni_report(tni_blame("optimizer_step", step(optimizer)), error);
}

/* NULL unless `name` is that of a parameter. */
static const tni_slot *slot_named(const tn_optimizer *optimizer, const char *name) {
  const tn_parameters *parameters = optimizer ? optimizer->parameters : NULL;
  const tni_member *member = tni_member_at(parameters, tni_member_index(parameters, name));
  return optimizer && member && !member->is_buffer ? tni_slot_at(optimizer, member->first) : NULL;
}

int64_t tn_optimizer_steps(const tn_optimizer *optimizer, const char *name) {
  const tni_slot *slot = slot_named(optimizer, name);
  return slot ? slot->steps : -1;
}

double tn_optimizer_setting(const tn_optimizer *optimizer, const char *name, const char *setting) {
  const tni_slot *slot = slot_named(optimizer, name);
  int at = slot ? tni_setting_index(optimizer->method, setting) : -1;
  return at < 0 ? NAN : slot->settings.values[at];
}

tn_tensor *tn_optimizer_state(const tn_optimizer *optimizer, const char *name, const char *state) {
  const tni_slot *slot = slot_named(optimizer, name);
  int at = slot ? tni_state_index(optimizer->method, state) : -1;
  return at < 0 ? NULL : slot->states[at];
}
