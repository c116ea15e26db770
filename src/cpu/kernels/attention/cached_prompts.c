/* Attention to a cache, for sequences with many queries. An item of work is one block of the
 * queries of one head. */
#include <math.h>

#include "cpu/kernels/attention/cached.h"
#include "cpu/kernels/lines.h"
#include "cpu/threads.h"
#include "tensor/cache.h"

/* One thread's state, with room for a block of keys that is spread over pages, and for its bias. */
typedef struct worker {
  const tni_cached_call *call;
  tni_attention_block block;
  tni_operand keys, values, bias;
} worker;

typedef struct query_block {
  const tni_cached_sequence *sequence;
  int64_t head, first, count;
} query_block;

static tni_operand find_rows(const tni_cached_call *call, const tni_head_matrices *cache,
                             const query_block *queries, tni_key_span keys, int64_t width,
                             tni_operand room) {
  int64_t head = queries->head / call->group, count = keys.end - keys.begin;
  tni_operand run = tni_cached_run(call, cache, queries->sequence, head, keys.begin, &count);
  if (count == keys.end - keys.begin) return run;
  tni_gather_cached(call, room, cache, queries->sequence, head, keys, width);
  return room;
}

/* The block itself hides the future, so only the far edge of a window needs a bias. */
static tni_operand find_mask(const worker *own, const query_block *queries, tni_key_span keys) {
  const tni_cached_call *call = own->call;
  const tni_cached_sequence *sequence = queries->sequence;
  if (tni_keys_seen(call, sequence, queries->first + queries->count - 1, 1).begin <= keys.begin)
    return tni_operand_from(
        tni_head_rows(&call->mask, sequence->number, queries->head, sequence->first_row),
        queries->first, keys.begin);
  for (int64_t row = 0; row < queries->count; row++)
    tni_fill_cached_bias(call, tni_operand_from(own->bias, row, 0).data, sequence, queries->head,
                         queries->first + row, keys);
  return own->bias;
}

static void attend_block(worker *own, const query_block *queries) {
  const tni_cached_call *call = own->call;
  const tni_cached_sequence *sequence = queries->sequence;
  int64_t row = sequence->first_row + queries->first;
  tni_begin_attending(
      &own->block,
      (tni_queries){tni_head_rows(&call->query, sequence->number, queries->head, row),
                    queries->count, sequence->length - sequence->tokens + queries->first, 0});
  tni_key_span seen = tni_keys_seen(call, sequence, queries->first, queries->count);
  for (int64_t position = seen.begin; position < seen.end; position += TNI_KEY_BLOCK) {
    int64_t count = tni_part_size(seen.end, position, TNI_KEY_BLOCK);
    tni_key_span span = {position, position + count};
    tni_keys keys = {
        find_rows(call, &call->keys, queries, span, call->form.width, own->keys),
        find_rows(call, &call->values, queries, span, call->form.value_width, own->values),
        find_mask(own, queries, span), count, position};
    tni_attend(&own->block, &keys);
  }
  double peaks[TNI_QUERY_BLOCK], totals[TNI_QUERY_BLOCK];
  tni_finish_attending(&own->block,
                       tni_head_rows(&call->output, sequence->number, queries->head, row), peaks,
                       totals);
}

static void attend_items(worker *own, char *memory, int64_t begin, int64_t end) {
  const tni_cached_call *call = own->call;
  tn_dtype dtype = call->form.dtype;
  own->bias = (tni_operand){memory, dtype, TNI_KEY_BLOCK, 1};
  own->keys = (tni_operand){tni_operand_from(own->bias, TNI_QUERY_BLOCK, 0).data, dtype,
                            own->block.pitch, 1};
  own->values = (tni_operand){tni_operand_from(own->keys, TNI_KEY_BLOCK, 0).data, dtype,
                              own->block.value_pitch, 1};
  const tni_cached_sequence *sequence = call->sequences;
  int64_t blocks = call->sequences[call->batch].query_blocks_before;
  for (int64_t item = begin; item < end; item++) {
    if (item % blocks == 0) sequence = call->sequences;
    while (sequence[1].query_blocks_before <= item % blocks)
      sequence++;
    int64_t first = (item % blocks - sequence->query_blocks_before) * TNI_QUERY_BLOCK;
    attend_block(own, &(query_block){sequence, item / blocks, first,
                                     tni_part_size(sequence->tokens, first, TNI_QUERY_BLOCK)});
  }
}

static void attend_blocks(void *context, int64_t begin, int64_t end) {
  tni_cached_call *call = context;
  worker own = {.call = call};
  if (!tni_attention_block_open(&own.block, &call->form, false)) {
    call->out_of_memory = true;
    return;
  }
  size_t size = (size_t)((TNI_QUERY_BLOCK + own.block.pitch + own.block.value_pitch) *
                         TNI_KEY_BLOCK * own.block.element_bytes);
  char *memory = tni_cache_take(size);
  if (memory)
    attend_items(&own, memory, begin, end);
  else
    call->out_of_memory = true;
  tni_cache_give(memory, size);
  tni_attention_block_close(&own.block);
}

void tni_attend_by_query_blocks(tni_cached_call *call) {
  int64_t blocks = call->sequences[call->batch].query_blocks_before;
  if (!blocks) return;
  double scores = 0;
  for (int64_t number = 0; number < call->batch; number++) {
    const tni_cached_sequence *sequence = &call->sequences[number];
    tni_key_span seen = tni_keys_seen(call, sequence, sequence->tokens / 2, 1);
    if (!tni_has_few_queries(call, sequence))
      scores += (double)sequence->tokens * ((double)(seen.end - seen.begin) + 4);
  }
  double work = scores * (double)(call->form.width + call->form.value_width + 16) / 4;
  /* Heads are outermost, so that every thread gets its share of the long sequences. */
  tni_parallel_for(call->heads * blocks, (int64_t)fmin(work / (double)blocks, 0x1p60),
                   attend_blocks, call);
}
