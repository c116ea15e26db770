/* Quicker ways through a graph, for runs that neither train nor record. A node may do the work of
 * the next ones, if nothing else sees what lies between them, and may write over an input. */
#ifndef TENON_MXNET_SHORTCUTS_H
#define TENON_MXNET_SHORTCUTS_H

#include "mxnet/folding.h"

typedef enum tni_mx_route {
  TNI_MX_DONE_EARLIER,
  TNI_MX_LAYER, /* a convolution, with its channels last, or a dense layer */
  TNI_MX_NORMALISE,
  TNI_MX_ADD,
  TNI_MX_CLAMP
} tni_mx_route;

enum { TNI_MX_NORM_FOLLOWER, TNI_MX_CLAMP_FOLLOWER, TNI_MX_FOLLOWERS };

typedef struct tni_mx_shortcut {
  tni_mx_route route;
  tni_mx_node *followers[TNI_MX_FOLLOWERS]; /* whose work it does too; any may be NULL */
  double low, high;                         /* the bounds of a clamp; without one, infinite */
  tni_mx_folding folding;
  bool is_planar;          /* a convolution along two axes, whose weights the graph has checked */
  tn_value sliding[4];     /* its stride, padding, dilation and groups, as the core takes them */
  const tni_mx_node *next; /* the only reader of its result, or NULL */
} tni_mx_shortcut;

/* The weights must be in place. Returns false if there is no memory. */
bool tni_mx_plan_shortcuts(tni_mx_graph *graph, tni_arena *arena, bool folds);
void tni_mx_free_shortcuts(tni_mx_graph *graph);

/* `spare` has a bit for each input that may be overwritten. */
tn_error *tni_mx_take_shortcut(tni_mx_run *run, const tni_mx_node *node, tn_tensor **inputs,
                               uint32_t spare, tn_value *result);

/* The work of one layer and its followers, apart from any chain. */
tn_error *tni_mx_run_layer(tni_mx_run *run, const tni_mx_node *node, tn_tensor **inputs,
                           tn_value *result);

#endif
