/* A random stream for each rank, with no state beyond the default generator's. */
#include "dist/group.h"

/* The finaliser of SplitMix64, which maps no two numbers to one. */
static uint64_t scramble(uint64_t bits) {
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

static bool turn(tn_group *group, const char *caller, bool to_split) {
  if (!group) return tni_check_group(group, caller);
  if (group->is_split == to_split)
    return tni_refuse(TN_ERROR_VALUE, "%s: the generator is %s", caller,
                      to_split ? "split already" : "not split");
  group->is_split = to_split;
  return true;
}

tn_status tn_group_split_random(tn_group *group, tn_error **error) {
  tn_scope *scope = tn_scope_open();
  if (turn(group, "group_split_random", true)) {
    tn_generator_get_state(NULL, &group->shared_seed, &group->shared_position);
    /* The one added keeps the state (0, 0) from giving rank 0 the shared stream itself. */
    uint64_t step = scramble(scramble(group->shared_seed) + group->shared_position + 1);
    tn_manual_seed(scramble(step + (uint64_t)group->rank));
  }
  return tni_close_with_status(scope, error);
}

tn_status tn_group_merge_random(tn_group *group, tn_error **error) {
  tn_scope *scope = tn_scope_open();
  if (turn(group, "group_merge_random", false))
    tn_generator_set_state(NULL, group->shared_seed, group->shared_position + 1);
  return tni_close_with_status(scope, error);
}
