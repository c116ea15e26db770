#include "check/trial.h"

#include <stdlib.h>
#include <string.h>
#include <tenon/core.h>

#include "check/differences.h"
#include "numbers.h"

/* Made-up arguments can ask for large results, which would only be slow. */
enum { MOST_NUMBERS = 1 << 14 };

/* The backward passes that are compared. Equal weights give numbers that a reader can check, mixed
 * ones show a wrong use of `grad`, and with create_graph the gradient takes another path. */
typedef enum probe { PLAIN, WEIGHTED, RECORDED, PROBE_COUNT } probe;

typedef struct comparison {
  function *function;
  const image *middle;
  method method;
  bool is_partial; /* some results are not finite, and may spoil any gradient */
  double *weights[PROBE_COUNT];
  image claims[PROBE_COUNT];
  int probe_count;
  trial *trial;
} comparison;

/* One element of a variable. */
typedef struct site {
  int32_t variable;
  int64_t offset; /* of the variable among the numbers of a gradient */
  int64_t position;
} site;

static const char *param_name(const subject *subject, int32_t param) {
  return text_of(json_array_get(json_object_get(subject->overload, "params"), param), "name");
}

static bool is_differentiable(const subject *subject, int32_t param) {
  const json_t *cases = json_object_get(subject->overload, "cases");
  for (size_t i = 0; i < json_array_size(cases); i++)
    if (lists(json_object_get(json_array_get(cases, i), "differentiable"),
              param_name(subject, param)))
      return true;
  return false;
}

static void note_error(finding *finding, const tn_error *error) {
  if (finding->problem) return;
  finding->problem = tn_error_status(error) == TN_ERROR_AUTOGRAD ? NO_BACKWARD : BACKWARD_FAILS;
  const char *message = tn_error_message(error);
  if (strncmp(message, "backward: ", strlen("backward: ")) == 0) message += strlen("backward: ");
  finding->details = json_pack("{so}", "error", text_json(message));
}

static double *make_weights(const image *image, bool mixed) {
  double *weights = allocate((size_t)image->length * sizeof *weights);
  int64_t at = 0;
  for (int32_t i = 0; i < image->count; i++) {
    bool pairs = is_complex(tn_tensor_dtype(image->tensors[i]));
    for (int64_t own = 0; own < real_count(image->tensors[i]); own++, at++)
      if (isfinite(image->numbers[at]))
        weights[at] = mixed ? mixed_weight(at) : !(pairs && own % 2);
  }
  return weights;
}

/* Leaves only the variables that have a gradient. At the first order, one that nothing reaches
 * stays, to see whether it should be reached. */
static void sift_variables(function *function, const image *image, trial *trial, int order) {
  double *weights = make_weights(image, true);
  bool lacks[MOST_VARIABLES] = {false};
  for (int32_t i = 0; i < function->count; i++) {
    const variable *variable = &function->variables[i];
    finding *finding = &trial->findings[variable->param];
    struct image gradient = pull_back(image, weights, variable, 1, false);
    finding->is_given = true;
    finding->is_unreached = gradient.is_unreached[0];
    if (!is_differentiable(function->subject, variable->param))
      finding->problem = gradient.error ? NOT_WRITTEN : DECLARED_NONE;
    else if (gradient.error)
      note_error(finding, gradient.error);
    lacks[i] = finding->problem || (finding->is_unreached && order == 2);
    free_image(&gradient);
  }
  free(weights);
  for (int32_t i = function->count - 1; i >= 0; i--)
    if (lacks[i]) remove_variable(function, i);
}

static int part_count(const comparison *comparison, site site) {
  return is_complex(tn_tensor_dtype(comparison->function->variables[site.variable].tensor)) ? 2 : 1;
}

/* The position across the diagonal, or -1 if the variable holds no square matrices. */
static int64_t mirror_of(const tn_tensor *tensor, int64_t position) {
  int64_t side = tn_tensor_size(tensor, -1);
  if (side < 1 || tn_tensor_size(tensor, -2) != side) return -1;
  return position + (position % side - position / side % side) * (side - 1);
}

/* The gradient of an operator that reads only one triangle, as cholesky does, is right only along
 * directions that keep the matrix symmetric. */
static bool agrees_as_symmetric(const comparison *comparison, site site, int part, probe probe) {
  const function *function = comparison->function;
  const tn_tensor *tensor = function->variables[site.variable].tensor;
  int64_t mirror = mirror_of(tensor, site.position);
  if (mirror < 0) return false;
  /* The diagonal of a Hermitian matrix is real. */
  if (mirror == site.position) return part == 1 && comparison->method.assumes_symmetry;
  int64_t at = site.position * part_count(comparison, site) + part;
  int64_t across = mirror * part_count(comparison, site) + part;
  double sign = part ? -1 : 1;
  const double *claims = comparison->claims[probe].numbers + site.offset;
  bool is_symmetric = fabs(claims[at] - sign * claims[across]) <= 1e-9 * (1 + fabs(claims[at]));
  if (!is_symmetric && !comparison->method.assumes_symmetry) return false;
  double *numbers = tn_tensor_data(tensor);
  stencil stencil = {
      function, comparison->middle, {numbers + at, numbers + across, sign}, 0, {{0}}};
  verdict verdict =
      judge(&stencil, comparison->weights[probe], claims[at] + sign * claims[across], &(double){0});
  free_stencil(&stencil);
  return verdict != DIFFERS;
}

static json_t *parts_json(const double *parts, int count) {
  return number_json(count == 2 ? tn_value_complex(parts[0], parts[1]) : tn_value_float(parts[0]));
}

static json_t *describe(const comparison *comparison, site site, probe probe,
                        const double *slopes) {
  static const char *const passes[] = {"plain", "weighted", "recorded"};
  const variable *variable = &comparison->function->variables[site.variable];
  const char *name =
      variable->is_grad ? "grad" : param_name(comparison->function->subject, variable->param);
  bool is_item = variable->item > (variable->is_grad ? 0 : -1);
  int parts = part_count(comparison, site);
  const double *claimed = comparison->claims[probe].numbers + site.offset + site.position * parts;
  return json_pack("{so so so so so ss}", "argument",
                   is_item ? json_sprintf("%s[%d]", name, (int)variable->item) : json_string(name),
                   "position", index_json(tn_tensor_sizes(variable->tensor), site.position),
                   "value", number_json(element_of(variable->tensor, site.position)), "backward",
                   parts_json(claimed, parts), "differences", parts_json(slopes, parts), "pass",
                   passes[probe]);
}

/* `stencils` has one for each part of the element. */
static void compare_probe(comparison *comparison, site site, probe probe, stencil *stencils) {
  const variable *variable = &comparison->function->variables[site.variable];
  finding *finding = &comparison->trial->findings[variable->param];
  const image *claims = &comparison->claims[probe];
  int parts = part_count(comparison, site);
  double slopes[2] = {NAN, NAN};
  problem problem = NO_PROBLEM;
  bool is_conclusive = true;
  for (int part = 0; part < parts; part++) {
    double claimed = claims->numbers[site.offset + site.position * parts + part];
    if (comparison->is_partial && !isfinite(claimed)) return;
    verdict verdict = judge(&stencils[part], comparison->weights[probe], claimed, &slopes[part]);
    is_conclusive &= verdict != INCONCLUSIVE;
    if (verdict != DIFFERS) continue;
    if (claims->is_unreached[site.variable])
      problem = UNREACHED;
    else if (!isfinite(claimed))
      problem = NOT_FINITE;
    else if (agrees_as_symmetric(comparison, site, part, probe))
      finding->is_symmetric = true;
    else
      problem = WRONG;
  }
  if (problem) {
    finding->problem = problem;
    finding->details = describe(comparison, site, probe, slopes);
  } else if (is_conclusive && probe == WEIGHTED &&
             (!claims->is_unreached[site.variable] || comparison->method.order == 2)) {
    /* Where results are not finite, a slope of zero may be that of one which was left out. */
    finding->has_slope |= slopes[0] != 0;
    finding->agreements += !variable->is_grad && (slopes[0] != 0 || !comparison->is_partial);
  }
}

static void compare_site(comparison *comparison, site site) {
  const variable *variable = &comparison->function->variables[site.variable];
  int parts = part_count(comparison, site);
  double *numbers = (double *)tn_tensor_data(variable->tensor) + site.position * parts;
  stencil stencils[2];
  for (int part = 0; part < 2; part++)
    stencils[part] =
        (stencil){comparison->function, comparison->middle, {numbers + part, NULL, 0}, 0, {{0}}};
  for (int probe = 0; probe < comparison->probe_count; probe++)
    if (!comparison->trial->findings[variable->param].problem)
      compare_probe(comparison, site, (enum probe)probe, stencils);
  for (int part = 0; part < parts; part++)
    free_stencil(&stencils[part]);
}

static void compare_sites(comparison *comparison) {
  method method = comparison->method;
  const function *function = comparison->function;
  site site = {0};
  for (; site.variable < function->count; site.variable++) {
    const tn_tensor *tensor = function->variables[site.variable].tensor;
    int64_t count = tn_tensor_numel(tensor);
    int64_t chosen = count < method.positions ? count : method.positions;
    for (int64_t i = 0; i < chosen; i++) {
      int64_t first = i * count / chosen;
      site.position = first + (method.turn + i) % ((i + 1) * count / chosen - first);
      compare_site(comparison, site);
    }
    site.offset += real_count(tensor);
  }
}

static void drop_unreliable_findings(const function *function, const image *middle, trial *trial) {
  for (finding *finding = trial->findings; finding < trial->findings + MOST_PARAMS; finding++)
    if (finding->problem == WRONG && is_ill_conditioned(function, middle))
      finding->problem = NO_PROBLEM;
}

static void compare(function *function, const image *middle, trial *trial, method method) {
  comparison comparison = {function, middle, method, .trial = trial,
                           .probe_count = function->order == 1 ? PROBE_COUNT : RECORDED};
  for (int64_t at = 0; at < middle->length; at++)
    comparison.is_partial |= !isfinite(middle->numbers[at]);
  const tn_error *error = middle->error;
  for (int probe = 0; probe < comparison.probe_count && !error; probe++) {
    comparison.weights[probe] = make_weights(middle, probe != PLAIN);
    comparison.claims[probe] = pull_back(middle, comparison.weights[probe], function->variables,
                                         function->count, probe == RECORDED);
    error = comparison.claims[probe].error;
  }
  for (int32_t i = 0; i < function->count && error; i++)
    note_error(&trial->findings[function->variables[i].param], error);
  if (!error) compare_sites(&comparison);
  drop_unreliable_findings(function, middle, trial);
  for (int probe = 0; probe < PROBE_COUNT; probe++) {
    free(comparison.weights[probe]);
    free_image(&comparison.claims[probe]);
  }
}

trial run_trial(const subject *subject, json_t *by_name, method method) {
  tn_scope *scope = tn_scope_open();
  function function;
  make_function(&function, subject, by_name);
  image image = evaluate(&function, true);
  trial trial = {.has_floats = image.count || image.has_narrow, .has_narrow = image.has_narrow};
  for (int64_t at = 0; at < image.length && image.length <= MOST_NUMBERS; at++)
    trial.has_values |= isfinite(image.numbers[at]);
  if (image.error) trial.refusal = tn_error_new(TN_ERROR_VALUE, tn_error_message(image.error));
  if (trial.has_values) sift_variables(&function, &image, &trial, method.order);
  if (trial.has_values && function.count) {
    if (method.order == 2) raise_order(&function, &image);
    free_image(&image);
    image = evaluate(&function, true);
    compare(&function, &image, &trial, method);
  }
  free_image(&image);
  free_arguments(&function.arguments);
  tn_scope_close(scope);
  return trial;
}

void free_trial(trial *trial) {
  tn_error_release(trial->refusal);
  for (int i = 0; i < MOST_PARAMS; i++)
    json_decref(trial->findings[i].details);
}
