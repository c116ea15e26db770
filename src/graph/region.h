/* A region is the nodes that one run of a recomputed segment recorded. When the run ends they let
 * go of the elements that they saved, and get them back from the nodes of a later run. The graph
 * itself is thus the ordinary one, whatever the segment captures or returns. */
#ifndef TENON_GRAPH_REGION_H
#define TENON_GRAPH_REGION_H

#include "graph/node.h"
#include "tensor/generator.h"

typedef struct tni_member {
  tni_node *node;   /* owned while the run lasts; then weak, and NULL once it needs nothing more */
  uint64_t outline; /* a hash of its operator, and of the dtypes and sizes of what it saved */
} tni_member;

typedef struct tni_region {
  atomic_long references;
  struct tni_region *outer; /* the one that was open before */
  /* A custom node outside the graph, with the segment as its callback and the inputs as its saved
   * tensors. It may itself be a member of an outer region. */
  tni_node *segment;
  tni_draws draws;
  tni_member *members;
  size_t count, capacity;
  uint64_t leaf_versions; /* their sum, over the leaves that the run used */
  bool lacks_memory;
} tni_region;

/* Has the nodes that this thread records join `region`, until it is closed. Only those that saved
 * elements then stay. */
void tni_region_open(tni_region *region);
tn_error *tni_region_close(tni_region *region);

/* Adds `node` to the open region of this thread, if there is one. */
void tni_region_join(tni_node *node);

/* Ends a first run: each member lets go of its elements, and keeps the region alive. */
void tni_region_hollow(tni_region *region);

/* Moves the elements that the members of `again` saved to those of `region`. */
tn_error *tni_region_refill(tni_region *region, tni_region *again);

/* Lets go of the members of a region that was not hollowed. */
void tni_region_dismiss(tni_region *region);

/* A new reference to the region of `node`, if that has to run again before the node can. */
tni_region *tni_region_owing(tni_node *node);

/* For a node that will need nothing more from its region. */
void tni_region_leave(tni_node *node);

void tni_region_release(tni_region *region);

#endif
