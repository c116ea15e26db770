/* New parameters, with the initialisers of torch.nn.init. */
#include <string.h>

#include "base/left_out.h"
#include "base/memory.h"
#include "base/spelling.h"
#include "dispatch/bind.h"
#include "nn/calls.h"
#include "nn/parameters.h"
#include "tensor/scope.h"

typedef tn_parameters_create_options settings;

static double or_else(double setting, double fallback) {
  return isnan(setting) ? fallback : setting;
}

static tn_error *fill_constant(tn_tensor *tensor, const settings *s) {
  return TNI_UNTRACKED(NULL, fill_, tn_value_tensor(tensor), tn_value_float(or_else(s->val, 0)));
}

static tn_error *fill_uniform(tn_tensor *tensor, const settings *s) {
  return TNI_UNTRACKED(NULL, uniform_, tn_value_tensor(tensor), tn_value_float(or_else(s->a, 0)),
                       tn_value_float(or_else(s->b, 1)), tn_value_generator(s->generator));
}

static tn_error *fill_normal(tn_tensor *tensor, const settings *s) {
  return TNI_UNTRACKED(NULL, normal_, tn_value_tensor(tensor), tn_value_float(or_else(s->mean, 0)),
                       tn_value_float(or_else(s->std, 1)), tn_value_generator(s->generator));
}

static tn_error *fill_truncated(tn_tensor *tensor, const settings *s) {
  return tni_apply_untracked(
      NULL, TNI_IF_KEPT(trunc_normal_),
      TNI_VALUES(tn_value_tensor(tensor), tn_value_float(or_else(s->mean, 0)),
                 tn_value_float(or_else(s->std, 1)), tn_value_float(or_else(s->a, -2)),
                 tn_value_float(or_else(s->b, 2)), tn_value_generator(s->generator)));
}

/* A weight is [outputs, inputs, ...window]. */
static tn_error *count_fans(const tn_tensor *weight, double *fan_in, double *fan_out) {
  const tni_spec *spec = &weight->spec;
  if (spec->rank < 2 || !tni_spec_is_concrete(spec))
    return tni_fail(TN_ERROR_SHAPE, "its fans need at least two axes of known sizes, got %s",
                    tni_describe(weight).text);
  double window = 1;
  for (int32_t axis = 2; axis < spec->rank; axis++)
    window *= (double)spec->sizes[axis];
  /* Any fan will do for a tensor without elements. */
  *fan_in = fmax(1, window * (double)spec->sizes[1]);
  *fan_out = fmax(1, window * (double)spec->sizes[0]);
  return NULL;
}

/* Draws with a mean of zero, by the law that ends the initialiser's name. */
static tn_error *fill_with_deviation(tn_tensor *tensor, const settings *s, double deviation) {
  double bound = sqrt(3) * deviation;
  settings plain = {.a = -bound, .b = bound, .std = deviation, .generator = s->generator};
  return strstr(s->init, "_uniform") ? fill_uniform(tensor, &plain) : fill_normal(tensor, &plain);
}

static tn_error *fill_xavier(tn_tensor *tensor, const settings *s) {
  double fan_in, fan_out;
  TNI_TRY(count_fans(tensor, &fan_in, &fan_out));
  if (s->gain < 0) return tni_fail(TN_ERROR_VALUE, "gain must not be negative, got %g", s->gain);
  return fill_with_deviation(tensor, s, or_else(s->gain, 1) * sqrt(2 / (fan_in + fan_out)));
}

static tn_error *find_gain(const settings *s, double *gain) {
  static const struct {
    const char *name;
    double gain;
  } gains[] = {{"linear", 1},           {"conv1d", 1},           {"conv2d", 1},
               {"conv3d", 1},           {"conv_transpose1d", 1}, {"conv_transpose2d", 1},
               {"conv_transpose3d", 1}, {"sigmoid", 1},          {"tanh", 5.0 / 3},
               {"relu", M_SQRT2},       {"selu", 0.75}};
  double slope = or_else(s->a, 0);
  *gain = sqrt(2 / (1 + slope * slope));
  if (!s->nonlinearity || strcmp(s->nonlinearity, "leaky_relu") == 0) return NULL;
  if (slope != 0)
    return tni_fail(TN_ERROR_ARGUMENT, "a is the slope of leaky_relu, but nonlinearity is '%s'",
                    s->nonlinearity);
  for (size_t i = 0; i < TNI_COUNT_OF(gains); i++) {
    *gain = gains[i].gain;
    if (strcmp(s->nonlinearity, gains[i].name) == 0) return NULL;
  }
  return tni_fail(TN_ERROR_VALUE,
                  "nonlinearity must be linear, a convolution, sigmoid, tanh, relu, leaky_relu or "
                  "selu, got '%s'",
                  s->nonlinearity);
}

static tn_error *fill_kaiming(tn_tensor *tensor, const settings *s) {
  double fan_in, fan_out, gain;
  TNI_TRY(count_fans(tensor, &fan_in, &fan_out));
  TNI_TRY(find_gain(s, &gain));
  bool outward = s->mode && strcmp(s->mode, "fan_out") == 0;
  if (s->mode && !outward && strcmp(s->mode, "fan_in") != 0)
    return tni_fail(TN_ERROR_VALUE, "mode must be 'fan_in' or 'fan_out', got '%s'", s->mode);
  return fill_with_deviation(tensor, s, gain / sqrt(outward ? fan_out : fan_in));
}

enum {
  VAL = 1,
  A = 2,
  B = 4,
  MEAN = 8,
  STD = 16,
  GAIN = 32,
  MODE = 64,
  NONLINEARITY = 128,
  GENERATOR = 256
};

typedef struct initialiser {
  const char *name;
  tn_error *(*fill)(tn_tensor *tensor, const settings *s);
  unsigned takes;
} initialiser;

static const initialiser initialisers[] = {
    {"constant", fill_constant, VAL},
    {"uniform", fill_uniform, A | B | GENERATOR},
    {"normal", fill_normal, MEAN | STD | GENERATOR},
    {"trunc_normal", fill_truncated, MEAN | STD | A | B | GENERATOR},
    {"xavier_uniform", fill_xavier, GAIN | GENERATOR},
    {"xavier_normal", fill_xavier, GAIN | GENERATOR},
    {"kaiming_uniform", fill_kaiming, A | MODE | NONLINEARITY | GENERATOR},
    {"kaiming_normal", fill_kaiming, A | MODE | NONLINEARITY | GENERATOR},
};

static tn_error *check_taken(const initialiser *init, const settings *s) {
  const struct {
    const char *name;
    unsigned bit;
    bool given;
  } all[] = {{"val", VAL, !isnan(s->val)},
             {"a", A, !isnan(s->a)},
             {"b", B, !isnan(s->b)},
             {"mean", MEAN, !isnan(s->mean)},
             {"std", STD, !isnan(s->std)},
             {"gain", GAIN, !isnan(s->gain)},
             {"mode", MODE, s->mode != NULL},
             {"nonlinearity", NONLINEARITY, s->nonlinearity != NULL},
             {"generator", GENERATOR, s->generator != NULL}};
  for (size_t i = 0; i < TNI_COUNT_OF(all); i++)
    if (all[i].given && !(init->takes & all[i].bit))
      return tni_fail(TN_ERROR_ARGUMENT, "the initialiser '%s' takes no %s", init->name,
                      all[i].name);
  return NULL;
}

static tn_error *initialise(tn_ints sizes, const settings *s, tn_tensor **tensor) {
  tni_guess guess = {.typed = s->init ? s->init : "constant"};
  for (size_t i = 0; i < TNI_COUNT_OF(initialisers); i++) {
    const initialiser *init = &initialisers[i];
    tni_consider(&guess, init->name);
    if (strcmp(guess.typed, init->name) != 0) continue;
    TNI_TRY(check_taken(init, s));
    tn_value args[] = {tn_value_of_ints(sizes), tn_value_dtype(s->dtype), tn_value_string(NULL),
                       tn_value_string(s->device)};
    TNI_TRY(tni_admit("empty", "size", &args[0]));
    TNI_TRY(tni_admit("empty", "dtype", &args[1]));
    TNI_TRY(tni_apply_untracked(tensor, &tni_entry_empty, args, TNI_COUNT_OF(args)));
    return init->fill(*tensor, s);
  }
  return tni_fail(TN_ERROR_VALUE, "there is no initialiser '%s'%s", guess.typed,
                  tni_did_you_mean(&guess).text);
}

static tn_error *create(tn_parameters *parameters, const char *name, tn_ints sizes,
                        const settings *s, tn_tensor **tensor) {
  TNI_TRY(tni_check_new_name(parameters, name));
  TNI_TRY(tni_blame(name, initialise(sizes, s, tensor)));
  return tni_add_parameter(parameters, name, *tensor);
}

tn_tensor *tn_parameters_create(tn_parameters *parameters, const char *name, tn_ints sizes,
                                const tn_parameters_create_options *options) {
  static const settings defaults = {tn_parameters_create_defaults};
  if (!options) options = &defaults;
  tn_tensor *tensor = NULL;
  tn_error *error = tni_check_fields(options, defaults.field_count, "parameters_create");
  if (!error)
    error = tni_blame("parameters_create", create(parameters, name, sizes, options, &tensor));
  if (!error) return tni_deliver(tensor, NULL);
  tn_release(tensor);
  return tni_deliver(NULL, error);
}
