/* The results of a call, one by one, as text and as JSON. */
#ifndef TENON_CLI_RESULTS_H
#define TENON_CLI_RESULTS_H

#include <jansson.h>
#include <tenon/call.h>

typedef struct result {
  const char *name; /* NULL for an only result, and for the items of a list */
  tn_value value;   /* a tensor, a number or a list of ints; none if inference cannot tell */
} result;

/* They borrow from what the call returned. The caller frees `items`. */
typedef struct results {
  result *items;
  int32_t count;
} results;

/* Leaves out optional results that are absent. */
results results_of(const tn_op *op, const tn_result *returned);

/* A tensor of any result, in the dtype that holds it exactly. */
tn_tensor *result_tensor(const result *result);

/* Without `elements`, a tensor is printed as its spec. */
void print_results(results results, bool as_json, bool elements);

#endif
