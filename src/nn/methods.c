#include "nn/methods.h"

#include <string.h>
#include <strings.h>
#include <tenon/call.h>

#include "base/left_out.h"
#include "base/memory.h"
#include "lang/op.h"
#include "nn/calls.h"

#define ADAM(name, entry, weight_decay)                                                            \
  {                                                                                                \
    name, entry, {{"lr", 1e-3},   {"weight_decay", weight_decay},                                  \
                  {"beta1", 0.9}, {"beta2", 0.999},                                                \
                  {"eps", 1e-8},  {"amsgrad", 0},                                                  \
                  {"maximize", 0}},                                                                \
        {{"exp_avg", NULL}, {"exp_avg_sq", NULL}, {"max_exp_avg_sq", "amsgrad"}}, "step"           \
  }

static const tni_method methods[] = {
    {"sgd",
     TNI_IF_KEPT(sgd_step),
     {{"lr", 1e-3},
      {"weight_decay", 0},
      {"momentum", 0},
      {"dampening", 0},
      {"nesterov", 0},
      {"maximize", 0}},
     {{"momentum_buffer", "momentum"}},
     "first_step"},
    ADAM("adam", TNI_IF_KEPT(adam_step), 0),
    ADAM("adamw", TNI_IF_KEPT(adamw_step), 0.01),
    {"rmsprop",
     TNI_IF_KEPT(rmsprop_step),
     {{"lr", 1e-2},
      {"weight_decay", 0},
      {"alpha", 0.99},
      {"eps", 1e-8},
      {"momentum", 0},
      {"centered", 0},
      {"maximize", 0}},
     {{"square_avg", NULL}, {"grad_avg", "centered"}, {"momentum_buffer", "momentum"}},
     NULL},
    {"adagrad",
     TNI_IF_KEPT(adagrad_step),
     {{"lr", 1e-2},
      {"weight_decay", 0},
      {"lr_decay", 0},
      {"initial_accumulator_value", 0},
      {"eps", 1e-10},
      {"maximize", 0}},
     {{"sum", NULL}},
     "step"},
};

typedef struct field {
  const char *name;
  size_t offset; /* in tn_optimizer_options */
  bool is_switch;
  bool shapes_state; /* and so is not an argument of the entry */
} field;

#define FIELD(name) #name, offsetof(tn_optimizer_options, name)
static const field fields[] = {
    {FIELD(lr), false, false},       {FIELD(weight_decay), false, false},
    {FIELD(momentum), false, false}, {FIELD(dampening), false, false},
    {FIELD(beta1), false, false},    {FIELD(beta2), false, false},
    {FIELD(eps), false, false},      {FIELD(alpha), false, false},
    {FIELD(lr_decay), false, false}, {FIELD(initial_accumulator_value), false, true},
    {FIELD(nesterov), true, false},  {FIELD(amsgrad), true, true},
    {FIELD(centered), true, true},   {FIELD(maximize), true, false},
};

static const field *field_of(const char *setting) {
  const field *found = fields;
  while (strcmp(found->name, setting) != 0)
    found++;
  return found;
}

bool tni_is_switch(const char *setting) {
  return field_of(setting)->is_switch;
}

tn_error *tni_find_method(const char *kind, const tni_method **method) {
  for (size_t i = 0; i < TNI_COUNT_OF(methods) && kind; i++) {
    *method = &methods[i];
    if (strcasecmp(kind, methods[i].name) == 0) return NULL;
  }
  return tni_fail(TN_ERROR_VALUE, "kind must be sgd, adam, adamw, rmsprop or adagrad, got '%s'",
                  kind ? kind : "NULL");
}

int tni_setting_index(const tni_method *method, const char *name) {
  for (int i = 0; name && method->settings[i].name; i++)
    if (strcmp(method->settings[i].name, name) == 0) return i;
  return -1;
}

int tni_state_index(const tni_method *method, const char *name) {
  for (int i = 0; name && method->states[i].name; i++)
    if (strcmp(method->states[i].name, name) == 0) return i;
  return -1;
}

/* Zero if the method has no such setting. */
static double value_of(const tni_method *method, const tni_settings *settings, const char *name) {
  int at = tni_setting_index(method, name);
  return at < 0 ? 0 : settings->values[at];
}

tni_settings tni_default_settings(const tni_method *method) {
  tni_settings settings;
  for (int i = 0; i < TNI_MOST_SETTINGS; i++)
    settings.values[i] = method->settings[i].fallback;
  return settings;
}

/* NaN if it is absent. */
static double read_field(const tn_optimizer_options *options, const field *field) {
  const void *place = (const char *)options + field->offset;
  if (!field->is_switch) return *(const double *)place;
  int32_t truth = *(const int32_t *)place;
  return truth < 0 ? NAN : (double)(truth != 0);
}

tn_error *tni_apply_options(const tni_method *method, const tn_optimizer_options *options,
                            tni_settings *settings) {
  if (options) TNI_TRY(tni_check_fields(options, TNI_COUNT_OF(fields), method->name));
  for (size_t i = 0; options && i < TNI_COUNT_OF(fields); i++) {
    double value = read_field(options, &fields[i]);
    if (isnan(value)) continue;
    int at = tni_setting_index(method, fields[i].name);
    if (at < 0) return tni_fail(TN_ERROR_ARGUMENT, "%s takes no %s", method->name, fields[i].name);
    if (isinf(value)) return tni_fail(TN_ERROR_VALUE, "%s must be finite", fields[i].name);
    settings->values[at] = value;
  }
  return NULL;
}

/* The entry holds the rules, so it is given a step of a tensor without elements. */
tn_error *tni_check_settings(const tni_method *method, const tni_settings *settings) {
  double initial = value_of(method, settings, "initial_accumulator_value");
  if (initial < 0)
    return tni_fail(TN_ERROR_VALUE, "initial_accumulator_value must not be negative, got %g",
                    initial);
  tn_tensor *nothing;
  TNI_TRY(TNI_UNTRACKED(&nothing, empty, tn_value_of_ints(TN_INTS(0))));
  tni_slot trial = {.settings = *settings};
  tn_error *error = tni_prepare_slot(method, &trial, nothing);
  if (!error) error = tni_take_step(method, &trial, nothing, nothing, 1);
  tni_drop_states(&trial, ~0u);
  tn_release(nothing);
  return error;
}

tn_dtype tni_state_dtype(const tn_tensor *parameter) {
  return tn_dtype_promote(parameter->spec.dtype, TN_FLOAT32);
}

static bool needs_state(const tni_method *method, const tni_slot *slot, int state) {
  const char *setting = method->states[state].needed_if;
  return !setting || value_of(method, &slot->settings, setting) != 0;
}

tn_error *tni_prepare_slot(const tni_method *method, tni_slot *slot, tn_tensor *parameter) {
  for (int i = 0; method->states[i].name; i++) {
    if (slot->states[i] || !needs_state(method, slot, i)) continue;
    double initial = value_of(method, &slot->settings, "initial_accumulator_value");
    tn_dtype dtype = tni_state_dtype(parameter);
    tn_value fill = tni_category_of(dtype) == TNI_COMPLEX ? tn_value_complex(initial, initial)
                                                          : tn_value_float(initial);
    TNI_TRY(TNI_UNTRACKED(&slot->states[i], full_like, tn_value_tensor(parameter), fill,
                          tn_value_dtype(dtype)));
    slot->unused |= 1u << i;
  }
  return NULL;
}

void tni_drop_states(tni_slot *slot, unsigned which) {
  for (int i = 0; i < TNI_MOST_STATES; i++) {
    if (!(which >> i & 1)) continue;
    tn_release(slot->states[i]);
    slot->states[i] = NULL;
  }
  slot->unused &= ~which;
}

typedef struct arguments {
  tn_value values[3 + TNI_MOST_STATES + TNI_MOST_SETTINGS];
  const char *keywords[3 + TNI_MOST_STATES + TNI_MOST_SETTINGS];
  int32_t count;
} arguments;

static void push(arguments *args, const char *keyword, tn_value value) {
  args->keywords[args->count] = keyword;
  args->values[args->count++] = value;
}

tn_error *tni_take_step(const tni_method *method, tni_slot *slot, tn_tensor *parameter,
                        tn_tensor *grad, double lr_factor) {
  arguments args = {.count = 0};
  push(&args, NULL, tn_value_tensor(parameter));
  push(&args, NULL, tn_value_tensor(grad));
  for (int i = 0; method->states[i].name; i++)
    if (needs_state(method, slot, i))
      push(&args, method->states[i].name, tn_value_tensor(slot->states[i]));
  for (int i = 0; method->settings[i].name; i++) {
    const field *field = field_of(method->settings[i].name);
    double value = slot->settings.values[i] * (strcmp(field->name, "lr") == 0 ? lr_factor : 1);
    if (!field->shapes_state)
      push(&args, field->name,
           field->is_switch ? tn_value_bool(value != 0) : tn_value_float(value));
  }
  if (method->progress)
    push(&args, method->progress,
         strcmp(method->progress, "step") == 0 ? tn_value_int(slot->steps + 1)
                                               : tn_value_bool(slot->unused != 0));
  tn_context context = {.field_count = TN_CONTEXT_FIELDS, .grad_mode = TN_GRAD_OFF};
  /* Looking its name up would bring every operator into a static program. */
  tn_op op = {method->entry->name, TN_OP_FUNCTION, 1, &(tni_overload){.entry = method->entry}};
  tn_result result;
  if (tn_call(&op, args.values, args.keywords, args.count, &context, &result)) return result.error;
  tn_result_release(&result);
  slot->steps++;
  slot->unused = 0;
  return NULL;
}
