#include "check/gradients.h"

#include <string.h>

#include "check/inventor.h"
#include "check/trial.h"
#include "numbers.h"

enum {
  REAL_TRIALS = 120,
  COMPLEX_TRIALS = 32,
  MOST_ATTEMPTS = 40, /* for each trial that is wanted */
  EXAMPLE_POSITIONS = 32,
  POSITIONS = 4,
  SECOND_ORDER_EVERY = 3
};

/* What all the trials have shown of one parameter. */
typedef struct tally {
  int agreements[2]; /* by order */
  bool in_real, in_complex;
  bool is_given, has_slope, is_symmetric, is_declared_none, is_unreached;
  bool was_varied; /* from its default, in a trial where something agreed */
  json_t *failure;
  json_t *warning;
  json_t *obstacles[2]; /* by order: the first error of a backward pass */
  bool is_broken;       /* the first of those is more than a missing gradient */
} tally;

typedef struct survey {
  const subject *subject;
  const json_t *params;
  inventor inventor;
  tally tallies[MOST_PARAMS];
  int trials;
  bool was_accepted, has_floats, has_narrow, has_values;
  json_t *refusal; /* the first */
} survey;

typedef struct sample {
  json_t *arguments;
  bool is_example;
} sample;

static bool any_within(const json_t *json, bool (*test)(const json_t *json)) {
  if (test(json)) return true;
  for (size_t i = 0; i < json_array_size(json); i++)
    if (any_within(json_array_get(json, i), test)) return true;
  const char *key;
  const json_t *value;
  json_object_foreach((json_t *)json, key, value) {
    if (any_within(value, test)) return true;
  }
  return false;
}

static bool is_complex_tensor(const json_t *json) {
  return json_object_get(json, "tensor") && is_complex(dtype_named(text_of(json, "dtype")));
}

/* Where a right formula may well overflow, or divide by zero. */
static bool is_extreme(const json_t *json) {
  return json_is_real(json) && (json_real_value(json) == 0 || fabs(json_real_value(json)) > 4);
}

static json_t *detailed(const survey *survey, sample sample, const finding *finding, int order,
                        const char *message) {
  const char *pass = text_of(finding->details, "pass");
  json_t *remark = json_pack("{ss so si}", "message", message, "call",
                             call_text(survey->subject, sample.arguments), "order", order);
  json_object_update(remark, finding->details);
  const char *advice =
      finding->problem == NOT_FINITE ? "An arm that is not taken counts too, if it is not finite."
      : finding->problem != WRONG    ? NULL
      : order == 2                   ? "These are slopes of the backward pass itself."
      : any_within(sample.arguments, is_complex_tensor)
          ? "A complex gradient is grad * conj(derivative). If complex numbers are not meant, say "
            "so "
            "with dtypes."
      : strcmp(pass, "plain") == 0    ? "These are slopes of the sum of the results."
      : strcmp(pass, "weighted") == 0 ? "It is right where grad is all ones, but not otherwise."
                                      : "It is wrong only with create_graph.";
  if (advice) json_object_set_new(remark, "advice", json_string(advice));
  json_object_del(remark, "pass");
  return remark;
}

/* Whether a problem is still there a little way off, so that it is not one of a kink or a tie. */
static bool persists(survey *survey, sample sample, int32_t param, int order, int positions) {
  json_t *nearby = nudged(&survey->inventor, sample.arguments);
  trial trial = run_trial(survey->subject, nearby, order, positions, survey->trials);
  problem problem = trial.findings[param].problem;
  free_trial(&trial);
  json_decref(nearby);
  return problem == WRONG || problem == NOT_FINITE;
}

static void weigh_mismatch(survey *survey, sample sample, const finding *finding, int32_t param,
                           int order, int positions) {
  tally *tally = &survey->tallies[param];
  bool is_lasting =
      finding->problem == UNREACHED || persists(survey, sample, param, order, positions);
  if (!is_lasting && !sample.is_example) return;
  bool is_ordinary = order == 1 && (sample.is_example || !any_within(sample.arguments, is_extreme));
  bool fails =
      is_lasting && (finding->problem == WRONG || (finding->problem == NOT_FINITE && is_ordinary));
  json_t **slot = fails ? &tally->failure : &tally->warning;
  if (*slot) return;
  char message[256];
  (void)snprintf(message, sizeof message, "the %sgradient of %s is %s%s",
                 order == 2 ? "second-order " : "", text_of(finding->details, "argument"),
                 finding->problem == UNREACHED ? "absent, although the results depend on it"
                 : finding->problem == NOT_FINITE
                     ? "not finite, although the function is smooth there"
                     : "wrong",
                 is_lasting ? "" : ", but only at exactly this point");
  *slot = detailed(survey, sample, finding, order, message);
}

static void note_obstacle(survey *survey, sample sample, const finding *finding, int32_t param,
                          int order) {
  tally *tally = &survey->tallies[param];
  bool is_broken = finding->problem == BACKWARD_FAILS;
  if (tally->obstacles[order - 1] && !(is_broken && sample.is_example)) return;
  char message[2048];
  (void)snprintf(
      message, sizeof message, "the %sgradient of %s%s: %s", order == 2 ? "second-order " : "",
      text_of(json_array_get(survey->params, param), "name"),
      is_broken ? " fails, although the call works" : "", text_of(finding->details, "error"));
  json_t *remark = json_pack("{so so*}", "message", text_json(message), "call",
                             is_broken ? call_text(survey->subject, sample.arguments) : NULL);
  json_t **slot =
      order == 1 && is_broken && sample.is_example ? &tally->failure : &tally->obstacles[order - 1];
  if (order == 1) tally->is_broken = is_broken;
  json_decref(*slot);
  *slot = remark;
}

static void note_agreement(survey *survey, sample sample, const finding *finding, tally *tally,
                           int order) {
  tally->agreements[order - 1] += finding->agreements;
  if (order == 2 || !finding->agreements) return;
  *(any_within(sample.arguments, is_complex_tensor) ? &tally->in_complex : &tally->in_real) = true;
  tally->has_slope |= finding->has_slope;
  tally->is_symmetric |= finding->is_symmetric;
  size_t index;
  const json_t *param;
  json_array_foreach(survey->params, index, param) {
    const json_t *value = json_object_get(sample.arguments, text_of(param, "name"));
    survey->tallies[index].was_varied |=
        value && !json_equal(value, json_object_get(param, "default"));
  }
}

/* Returns whether there was anything to compare, and all of it was in order. */
static bool try_order(survey *survey, sample sample, int order) {
  int positions = sample.is_example ? EXAMPLE_POSITIONS : POSITIONS;
  trial trial = run_trial(survey->subject, sample.arguments, order, positions, survey->trials);
  bool is_sound = trial.has_values;
  for (int32_t param = 0; param < MOST_PARAMS; param++) {
    const finding *finding = &trial.findings[param];
    tally *tally = &survey->tallies[param];
    tally->is_given |= finding->is_given;
    tally->is_unreached |= finding->is_unreached;
    tally->is_declared_none |= finding->problem == DECLARED_NONE;
    is_sound &= finding->problem < UNREACHED;
    if (tally->failure) continue;
    if (finding->problem == NO_BACKWARD || finding->problem == BACKWARD_FAILS)
      note_obstacle(survey, sample, finding, param, order);
    else if (finding->problem >= UNREACHED)
      weigh_mismatch(survey, sample, finding, param, order, positions);
    else
      note_agreement(survey, sample, finding, tally, order);
  }
  if (trial.refusal && !survey->refusal)
    survey->refusal = text_json(tn_error_message(trial.refusal));
  survey->was_accepted |= !trial.refusal;
  survey->has_floats |= trial.has_floats;
  survey->has_narrow |= trial.has_narrow;
  survey->has_values |= trial.has_values;
  if (order == 1 && trial.has_values)
    json_array_append(survey->inventor.accepted, sample.arguments);
  free_trial(&trial);
  return is_sound;
}

static void try_sample(survey *survey, sample sample) {
  if (try_order(survey, sample, 1) &&
      (sample.is_example || survey->trials % SECOND_ORDER_EVERY == 0))
    try_order(survey, sample, 2);
  survey->trials = (int)json_array_size(survey->inventor.accepted);
  json_decref(sample.arguments);
}

static void try_inventions(survey *survey, tn_dtype dtype, int wanted) {
  inventor *inventor = &survey->inventor;
  inventor->dtype = dtype;
  inventor->attempts = 0;
  for (int end = survey->trials + wanted;
       survey->trials < end && inventor->attempts < wanted * MOST_ATTEMPTS;) {
    json_t *arguments = invent(inventor);
    if (any_within(arguments, is_complex_tensor) == is_complex(dtype))
      try_sample(survey, (sample){arguments, false});
    else
      json_decref(arguments);
  }
}

static void add_to(const survey *survey, const char *list, json_t *remark) {
  if (remark) json_array_append(json_object_get(survey->subject->report, list), remark);
}

static void report_agreement(const survey *survey, const tally *tally, const char *name) {
  const subject *subject = survey->subject;
  json_t *dtypes = json_array();
  if (tally->in_real) json_array_append_new(dtypes, json_string("float64"));
  if (tally->in_complex) json_array_append_new(dtypes, json_string("complex128"));
  json_array_append_new(json_object_get(subject->report, "gradients"),
                        json_pack("{ss so si si}", "argument", name, "dtypes", dtypes, "order",
                                  tally->agreements[1] ? 2 : 1, "points",
                                  tally->agreements[0] + tally->agreements[1]));
  if (!tally->has_slope)
    remark(subject, "notes", "the gradient of %s is zero at all of them", name);
  if (tally->is_symmetric)
    remark(subject, "notes", "the gradient of %s is that of a symmetric matrix", name);
  add_to(survey, "warnings", tally->warning);
  add_to(survey, "warnings", tally->obstacles[0]);
  add_to(survey, tally->agreements[1] ? "warnings" : "unchecked", tally->obstacles[1]);
}

static void report_tensor(const survey *survey, const tally *tally, const json_t *param) {
  const subject *subject = survey->subject;
  const char *name = text_of(param, "name");
  if (tally->failure)
    add_to(survey, "failures", tally->failure);
  else if (tally->agreements[0])
    report_agreement(survey, tally, name);
  else if (tally->obstacles[0])
    add_to(survey, tally->is_broken ? "failures" : "unchecked", tally->obstacles[0]);
  else if (tally->is_declared_none)
    remark(subject, "notes", "%s is declared to have no gradient", name);
  else if (tally->warning)
    add_to(survey, "warnings", tally->warning);
  else if (tally->is_unreached)
    remark(subject, "notes", "%s has no gradient, and the results have no slope in it", name);
  else if (tally->is_given)
    remark(subject, "unchecked", "the gradient of %s: the operator was smooth at no point tried",
           name);
  else if (tally->was_varied && !json_object_get(param, "default"))
    remark(subject, "notes", "%s has no gradient: no call was accepted with floats in it", name);
  else
    remark(subject, "unchecked",
           "the gradient of %s: no call was accepted with floats in it; add an example", name);
}

static bool takes_tensors(const json_t *param) {
  return (takes(param, "tensor") || takes(param, "tensors")) && !has_type(param, "Mask");
}

static bool could_vary(const json_t *param) {
  const char *name = text_of(param, "name");
  return json_object_get(param, "default") && strcmp(name, "inplace") != 0 &&
         strcmp(name, "requires_grad") != 0 &&
         (takes(param, "float") || takes(param, "int") || takes(param, "ints") ||
          takes(param, "bool") || json_object_get(param, "choices"));
}

static void report_params(const survey *survey) {
  bool any_agreed = false;
  size_t index;
  const json_t *param;
  json_array_foreach(survey->params, index, param) {
    any_agreed |= survey->tallies[index].agreements[0] && !survey->tallies[index].failure;
    if (takes_tensors(param)) report_tensor(survey, &survey->tallies[index], param);
  }
  json_array_foreach(survey->params, index, param) {
    if (any_agreed && !takes_tensors(param) && could_vary(param) &&
        !survey->tallies[index].was_varied)
      remark(survey->subject, "notes", "%s was tried only at its default; an example can change it",
             text_of(param, "name"));
  }
}

static void report(const survey *survey) {
  const subject *subject = survey->subject;
  if (survey->has_values)
    report_params(survey);
  else if (!survey->was_accepted)
    remark(subject, "unchecked",
           "the gradients: no call in float64 was accepted; an example can show one. The first "
           "was refused with: %s",
           json_string_value(survey->refusal));
  else if (!survey->has_floats)
    remark(subject, "notes", "no gradients: the results are not floating-point");
  else
    remark(subject, "unchecked", "the gradients: %s",
           survey->has_narrow
               ? "the results are less precise than float64, even if the arguments are not"
               : "no call gave a finite result; add an example that does");
}

static void free_survey(survey *survey) {
  for (tally *tally = survey->tallies; tally < survey->tallies + MOST_PARAMS; tally++) {
    json_decref(tally->failure);
    json_decref(tally->warning);
    json_decref(tally->obstacles[0]);
    json_decref(tally->obstacles[1]);
  }
  json_decref(survey->refusal);
  json_decref(survey->inventor.accepted);
}

void check_gradients(const subject *subject, uint64_t seed) {
  const json_t *params = json_object_get(subject->overload, "params");
  bool has_tensors = false;
  for (size_t i = 0; i < json_array_size(params); i++)
    has_tensors |= takes_tensors(json_array_get(params, i));
  if (!has_tensors) {
    remark(subject, "notes", "no gradients: it takes no tensor that could have one");
    return;
  }
  survey survey = {subject, params, .inventor = new_inventor(subject->overload, seed)};
  size_t index;
  const json_t *example;
  json_array_foreach(json_object_get(subject->overload, "examples"), index, example) {
    try_sample(&survey, (sample){in_double_precision(json_object_get(example, "args")), true});
  }
  try_inventions(&survey, TN_FLOAT64, REAL_TRIALS);
  try_inventions(&survey, TN_COMPLEX128, COMPLEX_TRIALS);
  report(&survey);
  free_survey(&survey);
}
