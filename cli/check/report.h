/* What was found out about one overload. It is kept as the JSON that --json prints. */
#ifndef TENON_CLI_CHECK_REPORT_H
#define TENON_CLI_CHECK_REPORT_H

#include <jansson.h>
#include <tenon/call.h>

#include "failure.h"

typedef struct subject {
  const tn_op *op;
  const json_t *overload;
  int32_t index; /* of the overload */
  json_t *report;
} subject;

json_t *new_report(const json_t *overload);

/* Adds a remark to the list "notes", "unchecked", "warnings" or "failures", and returns it, so that
 * details can be added. */
json_t *remark(const subject *subject, const char *list, const char *format, ...) PRINTF(3);

/* The text of a call with these arguments by name, as an example would have it. */
json_t *call_text(const subject *subject, const json_t *by_name);

/* Sets the report's "status" from its remarks, and returns it: "ok", "unchecked" or "failed". */
const char *conclude(json_t *report);

void print_report(const json_t *report);

#endif
