/* Attention going forward. An item of work is one block of the queries of one head. */
#include "cpu/kernels/attention/heads.h"
#include "cpu/kernels/lines.h"
#include "generated/natives.h"

typedef struct forward_job {
  tni_attention_call call;
  char *peaks, *totals;
  int64_t together; /* heads of one query each that go as one block, since they share their keys */
} forward_job;

enum { MOST_TOGETHER = 8 };

static int64_t heads_together(const tni_attention_call *call) {
  if (call->queries > 1 || call->form.causal || call->form.dropout.probability > 0) return 1;
  int64_t heads = tni_size_from_end(call->output, 3), count = MOST_TOGETHER;
  int64_t per_key = heads / tni_size_from_end(call->key, 3);
  int64_t per_value = heads / tni_size_from_end(call->value, 3);
  while (per_key % count || per_value % count)
    count--;
  return count;
}

static void do_queries(void *context, int64_t item, tni_attention_block *block) {
  const forward_job *job = context;
  const tni_attention_call *call = &job->call;
  int64_t head = item / call->query_blocks * job->together;
  tni_queries queries = tni_queries_of(call, head, item % call->query_blocks);
  tni_keys keys = tni_keys_for(call, queries);
  tni_operand output = tni_operand_of(call, call->output, head);
  if (job->together > 1) {
    queries.count = job->together;
    queries.rows.row_stride = tni_stride_from_end(call->query, 3);
    output.row_stride = tni_stride_from_end(call->output, 3);
    if (call->mask) keys.mask.row_stride = tni_stride_from_end(call->mask, 3);
  }
  tni_begin_attending(block, queries);
  for (int64_t position = 0; position < keys.count; position += TNI_KEY_BLOCK) {
    tni_keys some = tni_key_block(&keys, position);
    tni_attend(block, &some);
  }
  int64_t first = (head * call->queries + queries.position) * block->element_bytes;
  tni_finish_attending(block, tni_operand_from(output, queries.position, 0), job->peaks + first,
                       job->totals + first);
}

tn_error *tni_cpu_attention(tn_tensor *const *results, const tn_tensor *query, const tn_tensor *key,
                            const tn_tensor *value, const tn_tensor *mask, bool causal,
                            double scale, double dropout_p, const tn_tensor *seed) {
  if (results[1]->numel == 0) return NULL;
  forward_job job = {{query, key, value, mask, .output = results[0]},
                     .peaks = tni_data(results[1]),
                     .totals = tni_data(results[2])};
  tni_attention_call *call = &job.call;
  tni_plan_attention(call, causal, scale, dropout_p, seed);
  job.together = heads_together(call);
  tni_attention_for_each(call, false, call->heads / job.together * call->query_blocks, job.together,
                         do_queries, &job);
  return call->out_of_memory ? tni_out_of_memory() : NULL;
}

tn_error *tni_cpu_attention_dropped(tn_tensor *const *results, const tn_tensor *seed,
                                    double dropout_p) {
  const tni_spec *spec = &results[0]->spec;
  if (results[0]->numel == 0) return NULL;
  int64_t queries = spec->sizes[spec->rank - 2], keys = spec->sizes[spec->rank - 1];
  int64_t strips = tni_parts_covering(queries, TNI_QUERY_STRIP);
  tni_attention_dropout dropout = {dropout_p, *(uint64_t *)tni_data(seed), keys};
  uint8_t flags[TNI_KEY_BLOCK][TNI_QUERY_STRIP];
  for (int64_t item = 0; item < tni_matrices_in(results[0]) * strips; item++)
    for (int64_t position = 0; position < keys; position += TNI_KEY_BLOCK) {
      int64_t head = item / strips, first = item % strips * TNI_QUERY_STRIP;
      int64_t count = tni_part_size(keys, position, TNI_KEY_BLOCK);
      char *to = tni_data(results[0]) + (head * queries + first) * keys + position;
      tni_draw_dropped((uint8_t *)flags, &dropout, head, item % strips, position, count);
      for (int64_t query = 0; query < tni_part_size(queries, first, TNI_QUERY_STRIP); query++)
        for (int64_t key = 0; key < count; key++)
          to[query * keys + key] = (char)flags[key][query];
    }
  return NULL;
}
