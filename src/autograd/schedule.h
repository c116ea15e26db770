/* The part of the graph that a backward pass visits, with room for the gradients on their way. */
#ifndef TENON_AUTOGRAD_SCHEDULE_H
#define TENON_AUTOGRAD_SCHEDULE_H

#include "base/arena.h"
#include "graph/node.h"

/* A node or a leaf. */
typedef struct tni_task {
  tni_node *node;
  tn_tensor *leaf;
  tn_tensor **grads;                  /* the sum so far for each result; owned */
  const struct tni_task *oldest_user; /* the last to send it a gradient */
  bool is_complete;                   /* its hooks have run */
  bool is_goal;                       /* the caller asked for a gradient here */
  bool passes_on;                     /* a goal lies behind it */
} tni_task;

/* All its memory comes from the arena, so a short pass allocates nothing. */
typedef struct tni_schedule {
  tni_task **tasks; /* with room for half as many as the index */
  size_t count;
  tni_task **index; /* a hash table */
  size_t index_size;
  tni_arena arena;
  _Alignas(8) char space[1280];
} tni_schedule;

void tni_schedule_start(tni_schedule *schedule);

/* Adds the task at the end of `edge`, and everything behind it. */
tn_error *tni_schedule_add(tni_schedule *schedule, const tni_edge *edge);

/* NULL if the edge leads nowhere, or to nothing that was added. */
tni_task *tni_schedule_find(const tni_schedule *schedule, const tni_edge *edge);

/* Sets `passes_on` and `oldest_user`, and sorts the tasks: leaves first, then nodes from the
 * oldest. */
void tni_schedule_order(tni_schedule *schedule);

void tni_schedule_free(tni_schedule *schedule);

#endif
