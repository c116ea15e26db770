/* Attention going backward. Whatever adds to one sum is done by one thread, in an order that
 * depends only on the shapes. */
#include <string.h>

#include "cpu/copy.h"
#include "cpu/kernels/attention/heads.h"
#include "cpu/kernels/lines.h"
#include "cpu/kernels/staging.h"
#include "cpu/kernels/wide_sums.h"
#include "generated/natives.h"
#include "tensor/cache.h"

/* With fewer matrices of keys, their queries are cut into parts that have sums of their own. */
enum { ENOUGH_ITEMS = 8 };

typedef struct backward_job {
  tni_attention_call call;
  const tn_tensor *upstream;
  const char *peaks, *totals;
  /* The gradient that several heads may share has `matrices`, each used by `members` heads. */
  const tn_tensor *shared;
  int64_t matrices, members, parts;
  /* For queries, keys and values: */
  tn_tensor *const *gradients;
  int64_t sums_pitch;
  size_t sums_bytes;
  char *all_sums; /* of every part, if there are several */
} backward_job;

static void start_job(backward_job *job, tni_stage *stage, const tn_tensor *shared,
                      const tn_tensor *peaks, const tn_tensor *totals) {
  job->peaks = tni_stage_input(stage, peaks, job->call.form.dtype);
  job->totals = tni_stage_input(stage, totals, job->call.form.dtype);
  job->shared = shared;
  job->matrices = tni_matrices_in(shared);
  job->members = job->call.heads / job->matrices;
}

static tni_operand rows_of(const backward_job *job, const tn_tensor *tensor, tni_queries queries) {
  return tni_operand_from(tni_operand_of(&job->call, tensor, queries.head), queries.position, 0);
}

static tni_queries begin(const backward_job *job, tni_attention_block *block, int64_t matrix,
                         int64_t member, int64_t turn) {
  const tni_attention_call *call = &job->call;
  tni_queries queries =
      tni_queries_of(call, tni_head_using(call, job->shared, matrix, member), turn);
  int64_t first = (queries.head * call->queries + queries.position) * block->element_bytes;
  bool one_block = tni_keys_for(call, queries).count <= TNI_KEY_BLOCK;
  tni_begin_differentiating(block, queries, rows_of(job, one_block ? NULL : call->output, queries),
                            rows_of(job, job->upstream, queries), job->peaks + first,
                            job->totals + first);
  return queries;
}

/* Queries, keys and values. */

static void store_sums(const backward_job *job, int64_t matrix, char *sums) {
  const tni_attention_call *call = &job->call;
  const tni_attention_form *form = &call->form;
  int64_t head = tni_head_using(call, job->shared, matrix, 0);
  tni_rows rows = {sums, job->sums_pitch};
  tni_store_rows(form, tni_operand_of(call, job->gradients[1], head), rows, call->keys,
                 form->width);
  rows.data += tni_padded_width(form, form->width) * tni_element_bytes(form->dtype);
  tni_store_rows(form, tni_operand_of(call, job->gradients[2], head), rows, call->keys,
                 form->value_width);
}

static void add_up_part(const backward_job *job, tni_attention_block *block, int64_t item,
                        char *sums) {
  int64_t blocks = job->call.query_blocks, units = job->members * blocks, part = item % job->parts;
  memset(sums, 0, job->sums_bytes);
  for (int64_t unit = units * part / job->parts; unit < units * (part + 1) / job->parts; unit++) {
    tni_queries queries = begin(job, block, item / job->parts, unit / blocks, unit % blocks);
    tni_keys keys = tni_keys_for(&job->call, queries);
    for (int64_t position = 0; position < keys.count; position += TNI_KEY_BLOCK) {
      tni_keys some = tni_key_block(&keys, position);
      char *first = sums + position * job->sums_pitch * block->element_bytes;
      tni_differentiate(block, &some, (tni_rows){first, job->sums_pitch});
    }
    tni_finish_differentiating(block, rows_of(job, job->gradients[0], queries));
  }
}

static void do_part(void *context, int64_t item, tni_attention_block *block) {
  backward_job *job = context;
  if (job->all_sums) {
    add_up_part(job, block, item, job->all_sums + (size_t)item * job->sums_bytes);
    return;
  }
  char *sums = tni_cache_take(job->sums_bytes);
  if (!sums) {
    job->call.out_of_memory = true;
    return;
  }
  add_up_part(job, block, item, sums);
  store_sums(job, item, sums);
  tni_cache_give(sums, job->sums_bytes);
}

/* The sum of the parts is their product with a row of ones. */
static void join_parts(void *context, int64_t matrix, tni_attention_block *block) {
  const backward_job *job = context;
  char *sums = job->all_sums + (size_t)(matrix * job->parts) * job->sums_bytes;
  int64_t length = job->call.keys * job->sums_pitch;
  char *one = block->form.dtype == TN_FLOAT64 ? (char *)&(double){1} : (char *)&(float){1};
  block->loops->multiply(&(tni_block_product){1, length, job->parts, .result = {sums, 0},
                                              .left = {one, 0}, .right = {sums, length}});
  store_sums(job, matrix, sums);
}

static void find_gradients(backward_job *job, tni_stage *stage) {
  tni_attention_call *call = &job->call;
  int64_t units = job->members * call->query_blocks;
  /* A part should hold enough work to pay for its sums. */
  int64_t worthwhile = tni_parts_covering(job->members * call->queries, 2 * TNI_QUERY_BLOCK);
  job->parts = tni_part_size(worthwhile, 0, tni_parts_covering(ENOUGH_ITEMS, job->matrices));
  job->sums_pitch = tni_padded_width(&call->form, call->form.width) +
                    tni_padded_width(&call->form, call->form.value_width);
  int64_t elements = call->keys * job->sums_pitch, items = job->matrices * job->parts;
  job->sums_bytes = (size_t)(elements * tni_element_bytes(call->form.dtype));
  if (job->parts > 1) job->all_sums = tni_stage_scratch(stage, items * elements, call->form.dtype);
  if (stage->error) return;
  tni_attention_for_each(call, true, items, units / job->parts, do_part, job);
  if (job->all_sums && !call->out_of_memory)
    tni_attention_for_each(call, false, job->matrices, 1, join_parts, job);
  if (call->out_of_memory) stage->error = tni_out_of_memory();
}

tn_error *tni_cpu_attention_backward(tn_tensor *const *results, const tn_tensor *upstream,
                                     const tn_tensor *query, const tn_tensor *key,
                                     const tn_tensor *value, const tn_tensor *mask,
                                     const tn_tensor *output, const tn_tensor *peaks,
                                     const tn_tensor *totals, bool causal, double scale,
                                     double dropout_p, const tn_tensor *seed) {
  if (output->numel == 0 || value->numel == 0) {
    for (int i = 0; i < 3; i++)
      tni_fill_elements(results[i], tn_value_int(0));
    return NULL;
  }
  backward_job job = {{query, key, value, mask, .output = output}, upstream, .gradients = results};
  tni_stage stage = {0};
  tni_plan_attention(&job.call, causal, scale, dropout_p, seed);
  start_job(&job, &stage, results[1], peaks, totals);
  find_gradients(&job, &stage);
  return tni_stage_finish(&stage);
}

/* The mask, whose gradient is that of the scores, added up in float64 wherever it is broadcast. */

static void add_slopes(const tni_attention_block *block, tni_operand to, int64_t keys) {
  bool wide = block->form.dtype == TN_FLOAT64;
  for (int64_t query = 0; query < block->queries.count; query++) {
    double *row = (double *)to.data + query * to.row_stride;
    for (int64_t key = 0, at = query; key < keys; key++, at += TNI_QUERY_PITCH)
      row[key * to.column_stride] +=
          wide ? ((const double *)block->slopes)[at] : ((const float *)block->slopes)[at];
  }
}

/* Here a part is a block of queries, if the mask has rows of its own for them. */
static void do_mask_part(void *context, int64_t item, tni_attention_block *block) {
  const backward_job *job = context;
  int64_t turns = job->call.query_blocks / job->parts;
  for (int64_t unit = 0; unit < job->members * turns; unit++) {
    tni_queries queries =
        begin(job, block, item / job->parts, unit / turns, item % job->parts + unit % turns);
    tni_keys keys = tni_keys_for(&job->call, queries);
    tni_operand sums = rows_of(job, job->shared, queries);
    for (int64_t position = 0; position < keys.count; position += TNI_KEY_BLOCK) {
      tni_keys some = tni_key_block(&keys, position);
      if (tni_differentiate(block, &some, (tni_rows){0}))
        add_slopes(block, tni_operand_from(sums, 0, position), some.count);
    }
  }
}

tn_error *tni_cpu_attention_mask_backward(tn_tensor *const *results, const tn_tensor *upstream,
                                          const tn_tensor *query, const tn_tensor *key,
                                          const tn_tensor *value, const tn_tensor *mask,
                                          const tn_tensor *output, const tn_tensor *peaks,
                                          const tn_tensor *totals, bool causal, double scale,
                                          double dropout_p, const tn_tensor *seed) {
  TNI_TRY(tni_check_wide_sums(results[0]));
  tni_fill_elements(results[0], tn_value_int(0));
  if (output->numel == 0 || value->numel == 0) return NULL;
  backward_job job = {{query, key, value, mask, .output = output}, .upstream = upstream};
  tni_attention_call *call = &job.call;
  tni_stage stage = {0};
  tni_plan_attention(call, causal, scale, dropout_p, seed);
  start_job(&job, &stage, results[0], peaks, totals);
  job.parts = tni_operand_of(call, results[0], 0).row_stride ? call->query_blocks : 1;
  if (!stage.error)
    tni_attention_for_each(call, true, job.matrices * job.parts,
                           job.members * call->query_blocks / job.parts, do_mask_part, &job);
  if (call->out_of_memory) stage.error = tni_out_of_memory();
  return tni_stage_finish(&stage);
}
