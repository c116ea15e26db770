/* What the trials of an overload's gradients have shown, and what that amounts to. */
#ifndef TENON_CLI_CHECK_SURVEY_H
#define TENON_CLI_CHECK_SURVEY_H

#include "check/inventor.h"
#include "check/report.h"
#include "schema.h"

/* Of one parameter. The JSON is remarks, as a report holds them. */
typedef struct tally {
  int agreements[2]; /* by order */
  bool in_real, in_complex;
  bool is_given, has_slope, is_symmetric, is_declared_none, is_not_written, is_unreached;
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
  bool assumes_symmetry;
  json_t *refusal; /* the first */
} survey;

/* Whether they could have gradients. */
static inline bool takes_tensors(const json_t *param) {
  return (takes(param, "tensor") || takes(param, "tensors")) && !has_type(param, "Mask");
}

/* Adds the conclusions to the subject's report. */
void report_survey(const survey *survey);

#endif
