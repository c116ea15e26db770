/* Running a graph, with data or on the meta device. */
#ifndef TENON_MXNET_EXECUTOR_H
#define TENON_MXNET_EXECUTOR_H

#include <tenon/dict.h>

#include "mxnet/graph.h"

typedef struct tni_mx_run {
  tni_context context;
  bool training;
  bool takes_shortcuts;
  int32_t layers_done; /* of those that come next, by a chain */
  int64_t open_size;   /* what 0 stands for in a node's `open_shape` */
  tn_dict *layers;     /* NULL, or gets the value of every node outside subgraphs */
} tni_mx_run;

/* `variables` is borrowed, and has one item for each of the graph's. An item is NULL for a label
 * that is left out, or while inferring, for a weight. `*heads` is a list, which the caller owns. */
tn_error *tni_mx_evaluate(tni_mx_run *run, const tni_mx_graph *graph, tn_tensor *const *variables,
                          tn_value *heads);

/* Calls the entry of a node. The caller owns the result. */
tn_error *tni_mx_call(tni_mx_run *run, const tni_mx_node *node, tn_tensor *const *inputs,
                      tn_value *result);

/* Calls any entry with its first `count` arguments, and defaults for the rest. */
tn_error *tni_mx_invoke(tni_mx_run *run, const tni_entry *entry, const tn_value *args,
                        int32_t count, tn_value *result);

/* Puts the node and its inputs before the message. Accepts NULL. */
tn_error *tni_mx_blame(const tni_mx_node *node, tn_error *error);

/* An owned list of `count` tensors, which are NULL. */
tn_error *tni_mx_new_list(int64_t count, tn_value *list);

static inline tn_tensor **tni_mx_items(tn_value list) {
  return (tn_tensor **)list.tensors;
}

#endif
