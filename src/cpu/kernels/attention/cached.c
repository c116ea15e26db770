/* The kernels of attention to a cache: they check each sequence, and count the work. */
#include "cpu/kernels/attention/cached.h"

#include <inttypes.h>

#include "base/memory.h"
#include "cpu/kernels/attention/decoding_loops.h"
#include "cpu/kernels/attention/heads.h"
#include "cpu/kernels/lines.h"
#include "cpu/kernels/offsets.h"
#include "cpu/kernels/staging.h"
#include "generated/natives.h"

typedef tni_cache_request request;

static void describe(tni_cached_call *call, const request *asked) {
  bool paged = asked->block_table;
  int64_t heads = tni_size_from_end(asked->query, paged ? 2 : 3);
  *call = (tni_cached_call){.form = {.dtype = tni_working_float(asked->query->spec.dtype),
                                     .width = tni_size_from_end(asked->query, 1),
                                     .value_width = tni_size_from_end(asked->values, 1),
                                     .scale = asked->scale,
                                     .causal = asked->causal},
                            .query = tni_head_matrices_of(asked->query, paged),
                            .keys = tni_head_matrices_of(asked->keys, false),
                            .values = tni_head_matrices_of(asked->values, false),
                            .mask = tni_head_matrices_of(asked->mask, paged),
                            .output = tni_head_matrices_of(asked->output, paged),
                            .heads = heads,
                            .group = heads / tni_size_from_end(asked->keys, 3),
                            .block_size = tni_size_from_end(asked->keys, 2),
                            .window = asked->window,
                            .batch = paged ? asked->block_table->spec.sizes[0]
                                           : tni_size_from_end(asked->query, 4)};
}

static tn_error *check_length(const request *asked, const tni_cached_sequence *sequence,
                              int64_t capacity) {
  int64_t length = sequence->length, number = sequence->number;
  if (length < 0 || length > capacity)
    return tni_fail(TN_ERROR_INDEX,
                    "lengths must be from 0 to the capacity %" PRId64 ", got %" PRId64
                    " for sequence %" PRId64,
                    capacity, length, number);
  if (asked->causal && length < sequence->tokens)
    return tni_fail(
        TN_ERROR_VALUE,
        "with is_causal, lengths must include the tokens of query, but sequence %" PRId64
        " has %" PRId64 " of those and the length %" PRId64,
        number, sequence->tokens, length);
  if (asked->mask && length > tni_size_from_end(asked->mask, 1))
    return tni_fail(TN_ERROR_SHAPE,
                    "attn_mask %s is shorter than sequence %" PRId64 ", of length %" PRId64,
                    tni_describe(asked->mask).text, number, length);
  return NULL;
}

static tn_error *read_whole_sequences(tni_cached_call *call, const request *asked) {
  for (int64_t number = 0; number < call->batch; number++) {
    tni_cached_sequence *sequence = &call->sequences[number];
    *sequence = (tni_cached_sequence){.number = number,
                                      .tokens = tni_size_from_end(asked->query, 2),
                                      .length = tni_integer_for(asked->lengths, number),
                                      .blocks = &sequence->number};
    TNI_TRY(check_length(asked, sequence, call->block_size));
  }
  return NULL;
}

/* A block that is out of every query's sight may have been given back, and need not be valid. */
static tn_error *read_blocks(const tni_cached_call *call, const request *asked,
                             const tni_cached_sequence *sequence, int64_t *blocks) {
  const tn_tensor *table = asked->block_table;
  tni_key_span seen = tni_keys_seen(call, sequence, 0, sequence->tokens);
  if (!sequence->tokens || !seen.end) return NULL;
  int64_t count = asked->keys->spec.sizes[0], last = (seen.end - 1) / call->block_size;
  for (int64_t at = seen.begin / call->block_size; at <= last; at++) {
    blocks[at] =
        tni_integer_at(table, sequence->number * table->strides[0] + at * table->strides[1]);
    if (blocks[at] < 0 || blocks[at] >= count)
      return tni_fail(TN_ERROR_INDEX,
                      "block_table has %" PRId64 " at [%" PRId64 ", %" PRId64
                      "], which is out of range for caches of %" PRId64 " blocks",
                      blocks[at], sequence->number, at, count);
  }
  return NULL;
}

/* `blocks` has room for the whole table. */
static tn_error *read_paged_sequences(tni_cached_call *call, const request *asked,
                                      int64_t *blocks) {
  int64_t most = asked->block_table->spec.sizes[1], tokens = asked->query->spec.sizes[0];
  int64_t capacity, row = 0;
  if (__builtin_mul_overflow(most, call->block_size, &capacity)) capacity = INT64_MAX;
  for (int64_t number = 0; number < call->batch; number++) {
    int64_t end = row + 1;
    if (asked->offs) TNI_TRY(tni_read_end(asked->offs, number, row, tokens, &end));
    tni_cached_sequence *sequence = &call->sequences[number];
    *sequence = (tni_cached_sequence){.number = number,
                                      .first_row = row,
                                      .tokens = end - row,
                                      .length = tni_integer_for(asked->lengths, number),
                                      .blocks = blocks + number * most};
    TNI_TRY(check_length(asked, sequence, capacity));
    TNI_TRY(read_blocks(call, asked, sequence, blocks + number * most));
    row = end;
  }
  if (row == tokens) return NULL;
  return tni_fail(TN_ERROR_VALUE, "offs must end at the %" PRId64 " tokens of query, got %" PRId64,
                  tokens, row);
}

/* False if the records could fit in no memory, as with an expanded cache. */
static bool count_work(tni_cached_call *call) {
  for (int64_t number = 0; number < call->batch; number++) {
    tni_cached_sequence *sequence = &call->sequences[number], *next = sequence + 1;
    tni_key_span seen = tni_keys_seen(call, sequence, 0, sequence->tokens);
    int64_t chunks = 0, query_blocks = 0;
    if (!tni_has_few_queries(call, sequence))
      query_blocks = tni_parts_covering(sequence->tokens, TNI_QUERY_BLOCK);
    else if (sequence->tokens && seen.end)
      chunks = (seen.end - 1) / TNI_KEY_CHUNK + 1 - seen.begin / TNI_KEY_CHUNK;
    next->chunks_before = sequence->chunks_before + chunks;
    next->records_before = sequence->records_before + chunks * sequence->tokens;
    next->query_blocks_before = sequence->query_blocks_before + query_blocks;
    double width = (double)call->form.value_width + 64;
    if ((double)next->records_before * (double)call->heads * width > 0x1p56) return false;
  }
  return true;
}

tn_error *tni_open_cached_call(tni_cached_call *call, const request *asked) {
  describe(call, asked);
  call->sequences = tni_allocate_zeroed((size_t)call->batch + 1, sizeof *call->sequences);
  if (!call->sequences) return tni_out_of_memory();
  if (!asked->block_table) return read_whole_sequences(call, asked);
  call->blocks = tni_allocate_zeroed((size_t)asked->block_table->numel + 1, sizeof *call->blocks);
  return call->blocks ? read_paged_sequences(call, asked, call->blocks) : tni_out_of_memory();
}

void tni_close_cached_call(tni_cached_call *call) {
  tni_free(call->blocks);
  tni_free(call->sequences);
}

static tn_error *check_and_attend(tni_cached_call *call, const request *asked) {
  TNI_TRY(tni_open_cached_call(call, asked));
  if (call->form.width > INT32_MAX || !count_work(call)) return tni_out_of_memory();
  tni_attend_by_chunks(call);
  tni_attend_by_query_blocks(call);
  return call->out_of_memory ? tni_out_of_memory() : NULL;
}

static tn_error *attend(const request *asked) {
  if (asked->output->numel == 0) return NULL;
  tni_cached_call call;
  tn_error *error = check_and_attend(&call, asked);
  tni_close_cached_call(&call);
  return error;
}

tn_error *tni_cpu_kv_cache_attention(tn_tensor *const *results, const tn_tensor *query,
                                     const tn_tensor *key_cache, const tn_tensor *value_cache,
                                     tn_value lengths, const tn_tensor *mask, bool causal,
                                     double scale, int64_t window) {
  return attend(&(request){results[0], query, key_cache, value_cache, mask, lengths, NULL, NULL,
                           causal, scale, window});
}

tn_error *tni_cpu_paged_attention(tn_tensor *const *results, const tn_tensor *query,
                                  const tn_tensor *key_cache, const tn_tensor *value_cache,
                                  const tn_tensor *block_table, const tn_tensor *lengths,
                                  const tn_tensor *offs, const tn_tensor *mask, bool causal,
                                  double scale, int64_t window) {
  return attend(&(request){results[0], query, key_cache, value_cache, mask,
                           tn_value_tensor((tn_tensor *)lengths), block_table, offs, causal, scale,
                           window});
}
