#include "cpu/kernels/attention/heads.h"

#include <math.h>

#include "cpu/balance.h"
#include "cpu/kernels/lines.h"
#include "cpu/kernels/staging.h"

int64_t tni_matrices_in(const tn_tensor *tensor) {
  int64_t count = 1;
  for (int32_t back = 3; back <= tensor->spec.rank; back++)
    count *= tni_size_from_end(tensor, back);
  return count;
}

void tni_plan_attention(tni_attention_call *call, bool causal, double scale, double dropout_p,
                        const tn_tensor *seed) {
  call->heads = tni_matrices_in(call->output);
  call->queries = tni_size_from_end(call->query, 2);
  call->keys = tni_size_from_end(call->key, 2);
  call->query_blocks = tni_parts_covering(call->queries, TNI_QUERY_BLOCK);
  call->form = (tni_attention_form){.dtype = tni_working_float(call->query->spec.dtype),
                                    .width = tni_size_from_end(call->query, 1),
                                    .value_width = tni_size_from_end(call->value, 1),
                                    .scale = scale,
                                    .causal = causal};
  if (seed)
    call->form.dropout =
        (tni_attention_dropout){dropout_p, *(uint64_t *)tni_data(seed), call->keys};
}

tni_operand tni_operand_of(const tni_attention_call *call, const tn_tensor *tensor, int64_t head) {
  static double nothing;
  if (!tensor) return (tni_operand){0};
  tn_dtype dtype = tensor->spec.dtype;
  if (tensor->numel == 0) return (tni_operand){(char *)&nothing, dtype, 0, 0};
  int64_t offset = 0;
  for (int32_t back = 3; back <= tensor->spec.rank; back++) {
    int64_t heads = tni_size_from_end(call->output, back),
            run = heads / tni_size_from_end(tensor, back);
    offset += head % heads / run * tni_stride_from_end(tensor, back);
    head /= heads;
  }
  return (tni_operand){tni_data(tensor) + offset * tni_element_bytes(dtype), dtype,
                       tni_stride_from_end(tensor, 2), tni_stride_from_end(tensor, 1)};
}

int64_t tni_head_using(const tni_attention_call *call, const tn_tensor *tensor, int64_t matrix,
                       int64_t member) {
  int64_t head = 0, unit = 1;
  for (int32_t back = 3; back <= call->output->spec.rank; back++) {
    int64_t heads = tni_size_from_end(call->output, back), own = tni_size_from_end(tensor, back);
    int64_t run = heads / own;
    head += (matrix % own * run + member % run) * unit;
    matrix /= own;
    member /= run;
    unit *= heads;
  }
  return head;
}

tni_queries tni_queries_of(const tni_attention_call *call, int64_t head, int64_t turn) {
  int64_t position = (turn % 2 ? call->query_blocks - 1 - turn / 2 : turn / 2) * TNI_QUERY_BLOCK;
  return (tni_queries){tni_operand_from(tni_operand_of(call, call->query, head), position, 0),
                       tni_part_size(call->queries, position, TNI_QUERY_BLOCK), position, head};
}

tni_keys tni_keys_for(const tni_attention_call *call, tni_queries queries) {
  int64_t past = queries.position + queries.count;
  return (tni_keys){
      .rows = tni_operand_of(call, call->key, queries.head),
      .values = tni_operand_of(call, call->value, queries.head),
      .mask = tni_operand_from(tni_operand_of(call, call->mask, queries.head), queries.position, 0),
      .count = call->form.causal && past < call->keys ? past : call->keys};
}

tni_keys tni_key_block(const tni_keys *keys, int64_t position) {
  return (tni_keys){tni_operand_from(keys->rows, position, 0),
                    tni_operand_from(keys->values, position, 0),
                    tni_operand_from(keys->mask, 0, position),
                    tni_part_size(keys->count, position, TNI_KEY_BLOCK), position};
}

typedef struct sharing {
  tni_attention_call *call;
  bool backward;
  tni_attention_task *task;
  void *job;
} sharing;

static void do_items(void *context, int64_t begin, int64_t end) {
  const sharing *shared = context;
  tni_attention_block block;
  if (!tni_attention_block_open(&block, &shared->call->form, shared->backward)) {
    shared->call->out_of_memory = true;
    return;
  }
  for (int64_t item = begin; item < end; item++)
    shared->task(shared->job, item, &block);
  tni_attention_block_close(&block);
}

void tni_attention_for_each(tni_attention_call *call, bool backward, int64_t count, int64_t blocks,
                            tni_attention_task *task, void *job) {
  /* Reading a key costs about as much as four more queries. */
  double scores = (double)(tni_part_size(call->queries, 0, TNI_QUERY_BLOCK) + 4) *
                  ((double)call->keys + 4) * (double)blocks;
  double cost = scores * ((double)call->form.width + (double)call->form.value_width + 16) / 4;
  tni_balanced_for(count, (int64_t)fmin(backward ? 3 * cost : cost, 0x1p60), do_items,
                   &(sharing){call, backward, task, job});
}
