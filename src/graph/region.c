#include "graph/region.h"

#include "base/memory.h"
#include "base/system.h"
#include "generated/entries.h"

static _Thread_local tni_region *open_region;

void tni_region_open(tni_region *region) {
  region->outer = open_region;
  open_region = region;
}

void tni_region_join(tni_node *node) {
  tni_region *region = open_region;
  if (!region) return;
  if (!tni_reserve(&region->members, &region->capacity, region->count + 1, sizeof(tni_member))) {
    region->lacks_memory = true;
    return;
  }
  tni_reference(&node->history.references);
  region->members[region->count++] = (tni_member){node, 0};
}

static uint64_t mix(uint64_t hash, uint64_t value) {
  return (hash ^ value) * 0x9e3779b97f4a7c15u + 1;
}

/* Zero if the node holds no elements. */
static uint64_t outline_of(tni_node *node) {
  uint64_t hash = mix((uintptr_t)node->form, (uint64_t)tni_saved_count(node));
  bool holds = false;
  for (int32_t i = 0; i < tni_saved_count(node); i++) {
    const tni_saved *saved = tni_saved_at(node, i);
    if (!saved->has_elements || !saved->tensor) continue;
    const tni_spec *spec = &saved->tensor->spec;
    hash = mix(mix(hash, (uint64_t)i), spec->dtype);
    for (int32_t axis = 0; axis < spec->rank; axis++)
      hash = mix(hash, (uint64_t)spec->sizes[axis]);
    holds = true;
  }
  return holds ? hash | 1 : 0;
}

static uint64_t leaf_versions_of(const tni_node *node) {
  uint64_t sum = 0;
  /* The history of an older view is brought up to date by whichever run first uses it. */
  for (int32_t i = 0; node->entry != &tni_entry_window && i < node->input_count; i++) {
    const tni_edge *edge = &node->inputs[i].edge;
    /* Other elements have a version of their own, which may be any. */
    if (edge->leaf) sum += edge->leaf->storage->version + ((uint64_t)edge->reshapings << 32);
  }
  return sum;
}

tn_error *tni_region_close(tni_region *region) {
  open_region = region->outer;
  size_t kept = 0;
  for (size_t i = 0; i < region->count; i++) {
    tni_node *node = region->members[i].node;
    uint64_t outline = outline_of(node);
    region->leaf_versions += leaf_versions_of(node);
    if (outline)
      region->members[kept++] = (tni_member){node, outline};
    else
      tni_node_release(node);
  }
  region->count = kept;
  return region->lacks_memory || kept > INT32_MAX ? tni_out_of_memory() : NULL;
}

void tni_region_hollow(tni_region *region) {
  for (size_t i = 0; i < region->count; i++) {
    tni_node *node = region->members[i].node;
    tni_reference(&region->references);
    node->region = region;
    node->place = (int32_t)i;
    tni_node_hollow(node);
    tni_node_release(node);
  }
}

/* The versions stay those of the first run, so a tensor that has been overwritten since is caught
 * in the usual way. */
static void move_elements(tni_node *node, tni_node *twin) {
  for (int32_t i = 0; i < tni_saved_count(node); i++) {
    tni_saved *saved = tni_saved_at(node, i);
    if (!saved->has_elements || saved->tensor) continue;
    saved->tensor = tni_saved_at(twin, i)->tensor;
    tni_saved_at(twin, i)->tensor = NULL;
  }
}

tn_error *tni_region_refill(tni_region *region, tni_region *again) {
  bool same = again->count == region->count && tni_draws_were_repeated(&again->draws);
  for (size_t i = 0; same && i < region->count; i++)
    same = again->members[i].outline == region->members[i].outline;
  if (!same)
    return tni_fail(TN_ERROR_AUTOGRAD, "the segment did not make the same calls, on tensors of the "
                                       "same dtypes and sizes, as when it first ran");
  if (again->leaf_versions != region->leaf_versions)
    return tni_fail(TN_ERROR_AUTOGRAD,
                    "a leaf that the segment uses has been overwritten, or given "
                    "other elements, since it first ran");
  tni_lock(TNI_LOCK_GRAPH);
  for (size_t i = 0; i < region->count; i++)
    if (region->members[i].node) move_elements(region->members[i].node, again->members[i].node);
  tni_unlock(TNI_LOCK_GRAPH);
  return NULL;
}

void tni_region_dismiss(tni_region *region) {
  while (region->count)
    tni_node_release(region->members[--region->count].node);
}

tni_region *tni_region_owing(tni_node *node) {
  bool hollow = false;
  tni_lock(TNI_LOCK_GRAPH);
  for (int32_t i = 0; i < tni_saved_count(node); i++)
    hollow |= tni_saved_at(node, i)->has_elements && !tni_saved_at(node, i)->tensor;
  tni_region *region = hollow ? node->region : NULL;
  if (region) tni_reference(&region->references);
  tni_unlock(TNI_LOCK_GRAPH);
  return region;
}

void tni_region_leave(tni_node *node) {
  tni_lock(TNI_LOCK_GRAPH);
  tni_region *region = node->region;
  if (region) region->members[node->place].node = NULL;
  node->region = NULL;
  tni_unlock(TNI_LOCK_GRAPH);
  tni_region_release(region);
}

void tni_region_release(tni_region *region) {
  if (!region || !tni_unreference(&region->references)) return;
  tni_node_release(region->segment);
  tni_free(region->draws.log);
  tni_free(region->members);
  tni_free(region);
}
