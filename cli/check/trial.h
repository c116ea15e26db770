/* Comparing the gradients with finite differences at one set of arguments. */
#ifndef TENON_CLI_CHECK_TRIAL_H
#define TENON_CLI_CHECK_TRIAL_H

#include "check/report.h"
#include "schema.h"

typedef enum problem {
  NO_PROBLEM,
  DECLARED_NONE,  /* the table says that there is no gradient */
  NOT_WRITTEN,    /* it has no backward for this parameter */
  NO_BACKWARD,    /* an operator that it calls lacks one */
  BACKWARD_FAILS, /* with any other error */
  UNREACHED,      /* the results depend on the argument, but no gradient reaches it */
  NOT_FINITE,
  WRONG
} problem;

/* About one parameter. */
typedef struct finding {
  problem problem;
  json_t *details; /* of the problem, for a remark */
  int agreements;
  bool is_given;
  bool is_unreached;
  bool has_slope;    /* not all that agreed was zero */
  bool is_symmetric; /* it agreed only as the gradient among symmetric matrices */
} finding;

typedef struct trial {
  tn_error *refusal;
  bool has_values; /* there are finite results of float64 or complex128 */
  bool has_floats; /* there are floating results of any precision */
  bool has_narrow;
  finding findings[MOST_PARAMS];
} trial;

typedef struct method {
  int order;
  int positions;         /* the most elements of each tensor to compare at */
  int turn;              /* varies the choice of them */
  bool assumes_symmetry; /* the operator is known to be meant for symmetric matrices */
} method;

trial run_trial(const subject *subject, json_t *by_name, method method);

void free_trial(trial *trial);

#endif
