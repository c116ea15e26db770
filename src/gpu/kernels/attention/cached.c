/* Attention to a cache of either kind. Few queries take one fused kernel, and a second that joins
 * its parts if their keys are many. A long prompt goes as matrix products unless it is paged. */
#include "cpu/kernels/attention/cached.h"

#include "base/memory.h"
#include "generated/natives.h"
#include "gpu/kernels/attention/blocks.h"
#include "gpu/kernels/attention/steering.h"

enum {
  MOST_FUSED_TOKENS = 16,
  LONG_PART = 1024, /* of keys, whose scores a group holds */
  SHORT_PART = 256,
  ENOUGH_GROUPS = 128,
  MOST_RECORDED = 1 << 24 /* numbers, of the parts in one launch */
};

/* A query is one head of one token. The tokens come in runs of one length, each of one sequence. */
typedef struct decoding {
  tni_array query, mask, output; /* [..., heads, columns] */
  tni_array lengths, sequences;  /* of each run; the second only if the caches are paged */
  int64_t tokens;                /* in a run */
  int64_t most_seen;             /* keys, by one query */
} decoding;

static int64_t last_size(const tni_array *array) {
  return array->rank ? array->sizes[array->rank - 1] : 1;
}

static tni_array mask_for(const tni_cache_request *asked) {
  tni_array mask = tni_array_or(asked->mask, 0), shape = tni_array_of(asked->output);
  shape.sizes[shape.rank - 1] = last_size(&mask);
  return tni_expanded(mask, (tn_ints){shape.sizes, shape.rank});
}

static void give_operands(tni_plan *plan, const tni_cache_request *asked,
                          const tni_cached_call *call, const decoding *job) {
  tni_plan_input(plan, "query", TNI_AS_REAL, job->query);
  tni_plan_input(plan, "keys", TNI_AS_REAL, tni_array_of(asked->keys));
  tni_plan_input(plan, "values", TNI_AS_REAL, tni_array_of(asked->values));
  tni_plan_input(plan, "mask", TNI_AS_REAL, job->mask);
  tni_plan_input(plan, "lengths", TNI_AS_INDEX, job->lengths);
  tni_plan_input(plan, "sequences", TNI_AS_INDEX, job->sequences);
  tni_plan_input(plan, "blocks", TNI_AS_INDEX, tni_array_or(asked->block_table, 0));
  tni_plan_flag(plan, "PAGED", asked->block_table);
  tni_plan_flag(plan, "MASK_IS_BOOL", job->mask.dtype == TN_BOOL);
  tni_plan_number(plan, "causal", TNI_AS_BOOL, tn_value_bool(asked->causal));
  tni_plan_real(plan, "scale", asked->scale);
  tni_plan_index(plan, "most_seen", job->most_seen);
  tni_plan_index(plan, "most_blocks", asked->block_table ? asked->block_table->spec.sizes[1] : 0);
  tni_plan_index(plan, "mask_columns", last_size(&job->mask));
  tni_plan_index(plan, "width", call->form.width);
  tni_plan_index(plan, "cache_heads", call->heads / call->group);
  tni_plan_divisor(plan, "block_size", call->block_size);
  tni_plan_divisor(plan, "heads", call->heads);
  tni_plan_divisor(plan, "sharing", call->group);
  tni_plan_divisor(plan, "tokens", job->tokens);
}

static void decode(tni_plan *plan, const tni_cache_request *asked, const tni_cached_call *call,
                   const decoding *job) {
  int64_t width = call->form.value_width, queries = asked->output->numel / width, columns = 1;
  while (columns < width && columns < TNI_GROUP_LANES)
    columns *= 2;
  int64_t strips = tni_groups_covering(width, columns);
  int64_t part = queries < ENOUGH_GROUPS ? SHORT_PART : LONG_PART;
  int64_t parts = job->most_seen ? tni_groups_covering(job->most_seen, part) : 1;
  int64_t most = parts == 1 ? queries : tni_groups_covering(MOST_RECORDED, parts * (width + 2));
  tni_array records = job->output;
  if (most > queries) most = queries;
  if (parts > 1)
    records =
        tni_plan_scratch(plan, call->form.dtype, (tn_ints){(int64_t[]){most, parts, width + 2}, 3});
  for (int64_t first = 0; first < queries && !plan->error; first += most)
    for (int joins = 0; joins <= (parts > 1); joins++) {
      int64_t count = queries - first < most ? queries - first : most;
      tni_plan_kernel(plan, joins ? "decode.join_parts" : "decode.attend", call->form.dtype);
      tni_plan_updated(plan, "records", TNI_AS_REAL, records);
      tni_plan_output(plan, "output", TNI_AS_REAL, job->output);
      tni_plan_index(plan, "first_query", first);
      tni_plan_divisor(plan, "value_width", width);
      tni_plan_divisor(plan, "parts", parts);
      if (joins) {
        tni_plan_for_items(plan, count * width);
        continue;
      }
      give_operands(plan, asked, call, job);
      tni_plan_constant(plan, "LONG_PART", LONG_PART);
      tni_plan_index(plan, "part", part);
      tni_plan_divisor(plan, "columns", columns);
      tni_plan_divisor(plan, "strips", strips);
      tni_plan_for_groups(plan, count * parts * strips);
    }
}

static int64_t most_keys_seen(const tni_cached_call *call) {
  int64_t most = 0;
  for (int64_t number = 0; number < call->batch; number++)
    if (call->sequences[number].tokens && call->sequences[number].length > most)
      most = call->sequences[number].length;
  return call->window && call->window < most ? call->window : most;
}

/* Each token is a run of its own, as long as the keys that it sees. */
static void decode_paged(tni_plan *plan, const tni_cache_request *asked,
                         const tni_cached_call *call) {
  int64_t rows = asked->query->spec.sizes[0];
  int64_t *ends = tni_allocate_zeroed(2 * (size_t)rows, sizeof *ends);
  if (!ends) {
    tni_plan_take(plan, tni_out_of_memory());
    return;
  }
  for (int64_t number = 0, row = 0; number < call->batch; number++)
    for (int64_t token = 0; token < call->sequences[number].tokens; token++, row++) {
      ends[row] = tni_keys_seen(call, &call->sequences[number], token, 1).end;
      ends[rows + row] = number;
    }
  tni_array both = tni_uploaded(plan, ends, 2 * rows);
  tni_free(ends);
  decode(plan, asked, call,
         &(decoding){tni_array_of(asked->query), mask_for(asked), tni_array_of(asked->output),
                     tni_narrowed(both, 0, 0, rows), tni_narrowed(both, 0, rows, rows), 1,
                     most_keys_seen(call)});
}

/* `count` sequences from `first`, which have one length. */
static void attend_to_prompts(tni_plan *plan, const tni_cache_request *asked,
                              const tni_cached_call *call, int64_t first, int64_t count) {
  const tni_cached_sequence *sequence = &call->sequences[first];
  tni_blocked_attention job = {call->form.dtype,
                               tni_array_of(asked->query),
                               tni_array_of(asked->keys),
                               tni_array_of(asked->values),
                               tni_array_of(asked->output),
                               mask_for(asked),
                               .scale = asked->scale,
                               .causal = asked->causal,
                               .past = sequence->length - sequence->tokens,
                               .window = asked->window};
  job.key = tni_narrowed(job.key, job.key.rank - 2, 0, sequence->length);
  job.value = tni_narrowed(job.value, job.value.rank - 2, 0, sequence->length);
  if (!asked->mask) job.mask = tni_array_or(NULL, 0);
  tni_array *arrays[] = {&job.query, &job.key, &job.value, &job.output, &job.mask};
  for (size_t i = 0; i < TNI_COUNT_OF(arrays); i++)
    if (arrays[i]->rank == 4) *arrays[i] = tni_narrowed(*arrays[i], 0, first, count);
  tni_plan_blocked_attention(plan, job);
}

static void attend_unpaged(tni_plan *plan, const tni_cache_request *asked,
                           const tni_cached_call *call) {
  const tni_cached_sequence *sequences = call->sequences;
  if (sequences->tokens <= MOST_FUSED_TOKENS) {
    decode(plan, asked, call,
           &(decoding){tni_axis_moved(tni_array_of(asked->query), -3, -2),
                       tni_axis_moved(mask_for(asked), -3, -2),
                       tni_axis_moved(tni_array_of(asked->output), -3, -2),
                       tni_array_of_value(asked->lengths), tni_array_or(NULL, 0), sequences->tokens,
                       most_keys_seen(call)});
    return;
  }
  for (int64_t first = 0, end = 1; first < call->batch; first = end++) {
    while (end < call->batch && sequences[end].length == sequences[first].length)
      end++;
    attend_to_prompts(plan, asked, call, first, end - first);
  }
}

static tn_error *attend(const tni_cache_request *asked) {
  if (asked->output->numel == 0) return NULL;
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(asked->output));
  tn_tensor *lengths = tni_fetched(&plan, tni_as_tensor(asked->lengths));
  tn_tensor *block_table = tni_fetched(&plan, asked->block_table);
  tn_tensor *offs = tni_fetched(&plan, asked->offs);
  tni_cache_request on_host = *asked;
  if (lengths) on_host.lengths = tn_value_tensor(lengths);
  on_host.block_table = block_table;
  on_host.offs = offs;
  tni_cached_call call = {0};
  if (!plan.error && tni_plan_take(&plan, tni_open_cached_call(&call, &on_host)))
    (block_table ? decode_paged : attend_unpaged)(&plan, asked, &call);
  tni_close_cached_call(&call);
  tn_release(lengths);
  tn_release(block_table);
  tn_release(offs);
  return tni_plan_close(&plan);
}

tn_error *tni_gpu_kv_cache_attention(tn_tensor *const *results, const tn_tensor *query,
                                     const tn_tensor *key_cache, const tn_tensor *value_cache,
                                     tn_value lengths, const tn_tensor *mask, bool causal,
                                     double scale, int64_t window) {
  return attend(&(tni_cache_request){results[0], query, key_cache, value_cache, mask, lengths, NULL,
                                     NULL, causal, scale, window});
}

tn_error *tni_gpu_paged_attention(tn_tensor *const *results, const tn_tensor *query,
                                  const tn_tensor *key_cache, const tn_tensor *value_cache,
                                  const tn_tensor *block_table, const tn_tensor *lengths,
                                  const tn_tensor *offs, const tn_tensor *mask, bool causal,
                                  double scale, int64_t window) {
  return attend(&(tni_cache_request){results[0], query, key_cache, value_cache, mask,
                                     tn_value_tensor((tn_tensor *)lengths), block_table, offs,
                                     causal, scale, window});
}
