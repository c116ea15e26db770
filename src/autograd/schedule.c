#include "autograd/schedule.h"

#include <stdlib.h>
#include <string.h>

void tni_schedule_start(tni_schedule *schedule) {
  schedule->tasks = schedule->index = NULL;
  schedule->count = schedule->index_size = 0;
  schedule->arena = (tni_arena){schedule->space, sizeof schedule->space, NULL};
}

static tni_task **slot_for(const tni_schedule *schedule, const tni_node *node,
                           const tn_tensor *leaf) {
  uint64_t hash = (uint64_t)((uintptr_t)node | (uintptr_t)leaf) * 0x9e3779b97f4a7c15u;
  for (size_t at = hash >> 32;; at++) {
    tni_task **slot = &schedule->index[at & (schedule->index_size - 1)];
    if (!*slot || ((*slot)->node == node && (*slot)->leaf == leaf)) return slot;
  }
}

tni_task *tni_schedule_find(const tni_schedule *schedule, const tni_edge *edge) {
  return schedule->index ? *slot_for(schedule, edge->node, edge->leaf) : NULL;
}

static bool make_room(tni_schedule *schedule) {
  if (2 * schedule->count < schedule->index_size) return true;
  size_t size = schedule->index_size ? 4 * schedule->index_size : 32;
  tni_task **index = tni_arena_take(&schedule->arena, (size + size / 2) * sizeof(tni_task *));
  if (!index) return false;
  if (schedule->count) memcpy(index + size, schedule->tasks, schedule->count * sizeof(tni_task *));
  schedule->tasks = index + size;
  schedule->index = index;
  schedule->index_size = size;
  for (size_t i = 0; i < schedule->count; i++)
    *slot_for(schedule, schedule->tasks[i]->node, schedule->tasks[i]->leaf) = schedule->tasks[i];
  return true;
}

static int32_t grad_count(const tni_node *node) {
  return node ? node->output_count : 1;
}

static tn_error *add_task(tni_schedule *schedule, const tni_edge *edge) {
  if ((!edge->node && !edge->leaf) || tni_schedule_find(schedule, edge)) return NULL;
  size_t bytes = sizeof(tni_task) + (size_t)grad_count(edge->node) * sizeof(tn_tensor *);
  tni_task *task = make_room(schedule) ? tni_arena_take(&schedule->arena, bytes) : NULL;
  if (!task) return tni_out_of_memory();
  *task = (tni_task){edge->node, edge->leaf, .grads = (tn_tensor **)(task + 1)};
  if (task->node) tni_reference(&task->node->history.references);
  *slot_for(schedule, edge->node, edge->leaf) = schedule->tasks[schedule->count++] = task;
  return NULL;
}

tn_error *tni_schedule_add(tni_schedule *schedule, const tni_edge *edge) {
  size_t next = schedule->count;
  TNI_TRY(add_task(schedule, edge));
  for (; next < schedule->count; next++) {
    const tni_node *node = schedule->tasks[next]->node;
    for (int32_t i = 0; node && i < node->input_count; i++)
      TNI_TRY(add_task(schedule, &node->inputs[i].edge));
  }
  return NULL;
}

static int by_age(const void *left, const void *right) {
  const tni_node *a = (*(const tni_task *const *)left)->node;
  const tni_node *b = (*(const tni_task *const *)right)->node;
  if (!a || !b) return (a != NULL) - (b != NULL);
  return (a->age > b->age) - (a->age < b->age);
}

static void sort_by_age(tni_task **tasks, size_t count) {
  enum { FEW = 16 };
  if (count > FEW) {
    qsort(tasks, count, sizeof(tni_task *), by_age);
    return;
  }
  for (size_t next = 1; next < count; next++) {
    tni_task *task = tasks[next];
    size_t at = next;
    for (; at > 0 && by_age(&tasks[at - 1], &task) > 0; at--)
      tasks[at] = tasks[at - 1];
    tasks[at] = task;
  }
}

void tni_schedule_order(tni_schedule *schedule) {
  sort_by_age(schedule->tasks, schedule->count);
  for (size_t at = 0; at < schedule->count; at++) {
    tni_task *task = schedule->tasks[at];
    for (int32_t i = 0; task->node && i < task->node->input_count; i++) {
      tni_task *behind = tni_schedule_find(schedule, &task->node->inputs[i].edge);
      if (!behind) continue;
      task->passes_on |= behind->is_goal || behind->passes_on;
      if (!behind->oldest_user) behind->oldest_user = task;
    }
  }
}

void tni_schedule_free(tni_schedule *schedule) {
  for (size_t at = 0; at < schedule->count; at++) {
    tni_task *task = schedule->tasks[at];
    for (int32_t i = 0; i < grad_count(task->node); i++)
      tn_release(task->grads[i]);
    tni_node_release(task->node);
  }
  tni_arena_free(&schedule->arena);
}
