/* Writing new tokens into a cache of either kind. Every place is checked before any is written. */
#include <stdlib.h>

#include "base/memory.h"
#include "cpu/kernels/attention/cached.h"
#include "generated/natives.h"
#include "gpu/kernels/attention/steering.h"

/* `tokens` is [..., heads, width], in `count` equal runs that each start at one of `slots`. */
static void write_runs(tni_plan *plan, const tn_tensor *cache, tni_array tokens,
                       const int64_t *slots, int64_t count) {
  int64_t numel = tni_array_numel(&tokens);
  if (plan->error || !numel) return;
  tni_array starts = tni_uploaded(plan, slots, count);
  tni_plan_kernel(plan, "cache_write.write_runs", tokens.dtype);
  tni_plan_input(plan, "slots", TNI_AS_INDEX, starts);
  tni_plan_input(plan, "tokens", TNI_AS_REAL, tokens);
  tni_plan_output(plan, "cache", TNI_AS_REAL, tni_axis_moved(tni_array_of(cache), -3, -2));
  tni_plan_divisor(plan, "run", numel / count);
  tni_plan_index(plan, "token", tokens.sizes[tokens.rank - 2] * tokens.sizes[tokens.rank - 1]);
  tni_plan_for_items(plan, numel);
}

tn_error *tni_gpu_kv_cache_write(tn_tensor *const *results, const tn_tensor *input,
                                 tn_value start) {
  tni_array cache = tni_array_of(results[0]), tokens = tni_array_of(input);
  int32_t along = cache.rank - 2;
  int64_t count = cache.rank == 4 ? cache.sizes[0] : 1, *starts = NULL;
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(results[0]));
  tn_tensor *host = tni_fetched(&plan, tni_as_tensor(start));
  if (!plan.error)
    plan.error =
        tni_read_cache_starts(results[0], input, host ? tn_value_tensor(host) : start, &starts);
  if (!plan.error && host && host->spec.rank) {
    for (int64_t sequence = 0; sequence < count; sequence++)
      starts[sequence] += sequence * cache.sizes[along];
    write_runs(&plan, results[0], tni_axis_moved(tokens, -3, -2), starts, count);
  } else if (!plan.error && input->numel) {
    tni_plan_copy(&plan, tni_narrowed(cache, along, starts[0], tokens.sizes[along]), tokens);
  }
  tni_free(starts);
  tn_release(host);
  return tni_plan_close(&plan);
}

static int by_slot_then_token(const void *left, const void *right) {
  const int64_t *a = *(int64_t *const *)left, *b = *(int64_t *const *)right;
  return *a != *b ? (*a > *b) - (*a < *b) : (a > b) - (a < b);
}

/* Of two tokens with one slot, the later stays. */
static tn_error *skip_overwritten(int64_t *slots, int64_t count) {
  int64_t **sorted = tni_allocate_zeroed((size_t)count + 1, sizeof *sorted);
  if (!sorted) return tni_out_of_memory();
  for (int64_t token = 0; token < count; token++)
    sorted[token] = slots + token;
  qsort(sorted, (size_t)count, sizeof *sorted, by_slot_then_token);
  for (int64_t at = 0; at + 1 < count; at++)
    if (*sorted[at] == *sorted[at + 1]) *sorted[at] = -1;
  tni_free(sorted);
  return NULL;
}

tn_error *tni_gpu_paged_cache_write(tn_tensor *const *results, const tn_tensor *input,
                                    const tn_tensor *slots) {
  int64_t *places = NULL;
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(results[0]));
  tn_tensor *host = tni_fetched(&plan, slots);
  if (!plan.error) plan.error = tni_read_cache_slots(results[0], input, host, &places);
  if (!plan.error) plan.error = skip_overwritten(places, slots->numel);
  write_runs(&plan, results[0], tni_array_of(input), places, slots->numel);
  tni_free(places);
  tn_release(host);
  return tni_plan_close(&plan);
}
