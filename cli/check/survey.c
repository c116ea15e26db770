#include "check/survey.h"

#include <string.h>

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
  else if (tally->is_not_written)
    remark(subject, "unchecked", "%s has no backward; write one, or 'backward %s: none'", name,
           name);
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

void report_survey(const survey *survey) {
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
