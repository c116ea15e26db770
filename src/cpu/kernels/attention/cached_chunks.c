/* Attention to a cache, for sequences with few queries. An item of work is one chunk of the keys of
 * one head, for all the queries that share it. Chunks start at fixed positions and their records
 * are merged in order, so a result depends neither on the threads, nor on the pages, nor on the
 * other sequences. */
#include <math.h>
#include <string.h>

#include "cpu/kernels/attention/cached.h"
#include "cpu/kernels/attention/decoding_loops.h"
#include "cpu/kernels/lines.h"
#include "cpu/threads.h"
#include "tensor/cache.h"

enum { MOST_QUERIES = 8 }; /* at once */

typedef struct decoding {
  tni_cached_call *call;
  const tni_decoding_loops *loops;
  int64_t bytes;                            /* of an element */
  int64_t pitch, value_pitch, record_pitch; /* with room for whole vectors */
  bool gathers_keys, gathers_values;
  char *records; /* by head of the caches, sequence, chunk, token, and member of the group */
} decoding;

/* One thread's. */
typedef struct scratch {
  char *queries, *scores, *bias, *keys, *values;
} scratch;

typedef struct chunk {
  const tni_cached_sequence *sequence;
  int64_t head; /* of the caches */
  tni_key_span span;
  tni_listed_rows keys, values;
  tni_rows records;
} chunk;

bool tni_has_few_queries(const tni_cached_call *call, const tni_cached_sequence *sequence) {
  return sequence->tokens <= tni_attention_loops_for(&call->form)->lanes * 3 / 4;
}

static tni_rows rows_from(const decoding *job, tni_rows rows, int64_t row) {
  return (tni_rows){rows.data + row * rows.stride * job->bytes, rows.stride};
}

static tni_rows records_of(const decoding *job, const tni_cached_sequence *sequence, int64_t head) {
  const tni_cached_call *call = job->call;
  int64_t tokens = head * call->sequences[call->batch].records_before + sequence->records_before;
  return rows_from(job, (tni_rows){job->records, job->record_pitch}, tokens * call->group);
}

/* Lists the rows of a chunk where they lie or, if there is `room`, copies of them padded with
 * zeros.
 */
static tni_listed_rows list_rows(const decoding *job, const chunk *of, const char **rows,
                                 const tni_head_matrices *cache, int64_t width, tni_rows room) {
  const tni_cached_call *call = job->call;
  int64_t count = of->span.end - of->span.begin;
  if (room.data) {
    tni_gather_cached(call, (tni_operand){room.data, call->form.dtype, room.stride, 1}, cache,
                      of->sequence, of->head, of->span, width);
    for (int64_t row = 0; row < count; row++) {
      char *copy = rows_from(job, room, row).data;
      memset(copy + width * job->bytes, 0, (size_t)((room.stride - width) * job->bytes));
      rows[row] = copy;
    }
    return (tni_listed_rows){rows, count, room.stride, call->form.dtype};
  }
  int64_t step = cache->first.row_stride * tni_element_bytes(cache->first.dtype);
  for (int64_t done = 0, run; done < count; done += run) {
    run = count - done;
    char *first =
        tni_cached_run(call, cache, of->sequence, of->head, of->span.begin + done, &run).data;
    for (int64_t row = 0; row < run; row++)
      rows[done + row] = first + row * step;
  }
  return (tni_listed_rows){rows, count, width, cache->first.dtype};
}

/* `count` of the chunk's queries, from `first`. */
static void attend_some(const decoding *job, const scratch *room, const chunk *to, int64_t first,
                        int64_t count) {
  const tni_cached_call *call = job->call;
  const tni_cached_sequence *sequence = to->sequence;
  tni_rows queries = {room->queries, job->pitch}, records = rows_from(job, to->records, first);
  for (int64_t row = 0; row < count; row++) {
    int64_t token = (first + row) / call->group, member = (first + row) % call->group;
    tni_cast_rows((tni_operand){rows_from(job, queries, row).data, call->form.dtype, 0, 1},
                  tni_head_rows(&call->query, sequence->number, to->head * call->group + member,
                                sequence->first_row + token),
                  1, call->form.width);
  }
  tni_attention_loops_for(&call->form)
      ->copy(queries, queries, count, call->form.width, call->form.scale);
  job->loops->score(room->scores, queries, count, &to->keys);
  for (int64_t row = 0; row < count; row++) {
    int64_t token = (first + row) / call->group, member = (first + row) % call->group;
    tni_key_span seen = tni_keys_seen(call, sequence, token, 1);
    bool biased = call->mask.first.data || seen.begin > to->span.begin || seen.end < to->span.end;
    if (biased)
      tni_fill_cached_bias(call, room->bias, sequence, to->head * call->group + member, token,
                           to->span);
    job->loops->weigh(rows_from(job, records, row).data,
                      room->scores + row * TNI_KEY_CHUNK * job->bytes, biased ? room->bias : NULL,
                      to->keys.count);
  }
  job->loops->add_values(records, room->scores, count, &to->values);
}

static void attend_chunk(const decoding *job, const scratch *room,
                         const tni_cached_sequence *sequence, int64_t head, int64_t number) {
  const tni_cached_call *call = job->call;
  tni_key_span seen = tni_keys_seen(call, sequence, 0, sequence->tokens);
  int64_t start = (seen.begin / TNI_KEY_CHUNK + number) * TNI_KEY_CHUNK;
  int64_t queries = sequence->tokens * call->group;
  chunk own = {
      sequence, head,
      .span = {number ? start : seen.begin, start + tni_part_size(seen.end, start, TNI_KEY_CHUNK)},
      .records = rows_from(job, records_of(job, sequence, head), number * queries)};
  /* The values follow the keys, so that prefetching runs on into them. */
  const char *rows[2 * TNI_KEY_CHUNK + TNI_ROWS_AHEAD];
  own.keys =
      list_rows(job, &own, rows, &call->keys, call->form.width, (tni_rows){room->keys, job->pitch});
  own.values = list_rows(job, &own, rows + own.keys.count, &call->values, call->form.value_width,
                         (tni_rows){room->values, job->value_pitch});
  for (int64_t at = 2 * own.keys.count, end = at + TNI_ROWS_AHEAD; at < end; at++)
    rows[at] = rows[at - 1];
  for (int64_t first = 0; first < queries; first += MOST_QUERIES)
    attend_some(job, room, &own, first, tni_part_size(queries, first, MOST_QUERIES));
}

static void attend_chunks(void *context, int64_t begin, int64_t end) {
  const decoding *job = context;
  tni_cached_call *call = job->call;
  int64_t scores = MOST_QUERIES * job->pitch, bias = scores + MOST_QUERIES * TNI_KEY_CHUNK;
  int64_t keys = bias + TNI_KEY_CHUNK;
  int64_t values = keys + job->gathers_keys * TNI_KEY_CHUNK * job->pitch;
  int64_t size = (values + job->gathers_values * TNI_KEY_CHUNK * job->value_pitch) * job->bytes;
  char *memory = tni_cache_take((size_t)size);
  if (!memory) {
    call->out_of_memory = true;
    return;
  }
  scratch room = {memory, memory + scores * job->bytes, memory + bias * job->bytes,
                  job->gathers_keys ? memory + keys * job->bytes : NULL,
                  job->gathers_values ? memory + values * job->bytes : NULL};
  const tni_cached_sequence *sequence = call->sequences;
  int64_t chunks = call->sequences[call->batch].chunks_before;
  for (int64_t item = begin; item < end; item++) {
    if (item % chunks == 0) sequence = call->sequences;
    while (sequence[1].chunks_before <= item % chunks)
      sequence++;
    attend_chunk(job, &room, sequence, item / chunks, item % chunks - sequence->chunks_before);
  }
  tni_cache_give(memory, (size_t)size);
}

/* An item is one head of the query in one sequence. */
static void merge_chunks(void *context, int64_t begin, int64_t end) {
  const decoding *job = context;
  tni_cached_call *call = job->call;
  size_t size = (size_t)(job->value_pitch * job->bytes);
  tni_rows merged = {tni_cache_take(size), 0};
  if (!merged.data) call->out_of_memory = true;
  for (int64_t item = begin; item < end && merged.data; item++) {
    const tni_cached_sequence *sequence = &call->sequences[item % call->batch];
    if (!tni_has_few_queries(call, sequence)) continue;
    int64_t head = item / call->batch, chunks = sequence[1].chunks_before - sequence->chunks_before;
    for (int64_t token = 0; token < sequence->tokens; token++) {
      tni_rows records = records_of(job, sequence, head / call->group);
      if (chunks) records = rows_from(job, records, token * call->group + head % call->group);
      records.stride *= sequence->tokens * call->group;
      job->loops->merge(merged.data, records, chunks, call->form.value_width);
      tni_store_rows(
          &call->form,
          tni_head_rows(&call->output, sequence->number, head, sequence->first_row + token), merged,
          1, call->form.value_width);
    }
  }
  tni_cache_give(merged.data, size);
}

static bool must_gather(const tni_decoding_loops *loops, tni_operand cache, int64_t width) {
  return !(loops->dtypes & TNI_DTYPE_BIT(cache.dtype)) || cache.column_stride != 1 ||
         width % loops->unit;
}

/* Of an average item. Reading a key costs about as much as three more queries. */
static int64_t cost_of_chunk(const tni_cached_call *call) {
  double scores = 0;
  for (int64_t number = 0; number < call->batch; number++) {
    const tni_cached_sequence *sequence = &call->sequences[number];
    tni_key_span seen = tni_keys_seen(call, sequence, 0, sequence->tokens);
    if (sequence[1].chunks_before > sequence->chunks_before)
      scores += (double)(seen.end - seen.begin) * (double)(sequence->tokens * call->group + 3);
  }
  double work = scores * (double)(call->form.width + call->form.value_width + 16) / 4;
  return (int64_t)fmin(work / (double)call->sequences[call->batch].chunks_before, 0x1p60);
}

void tni_attend_by_chunks(tni_cached_call *call) {
  const tni_attention_form *form = &call->form;
  const tni_cached_sequence *totals = &call->sequences[call->batch];
  decoding job = {call,
                  form->dtype == TN_FLOAT64 ? TNI_FOR_ISA(tni_decoding_loops_f64)
                                            : TNI_FOR_ISA(tni_decoding_loops_f32),
                  .bytes = tni_element_bytes(form->dtype),
                  .pitch = tni_padded_width(form, form->width),
                  .value_pitch = tni_padded_width(form, form->value_width)};
  job.record_pitch = TNI_RECORD_HEAD + job.value_pitch;
  job.gathers_keys = must_gather(job.loops, call->keys.first, form->width);
  job.gathers_values = must_gather(job.loops, call->values.first, form->value_width);
  size_t size = (size_t)((call->heads * totals->records_before + 1) * job.record_pitch * job.bytes);
  job.records = tni_cache_take(size);
  if (!job.records) call->out_of_memory = true;
  if (!call->out_of_memory && totals->chunks_before)
    tni_parallel_for(call->heads / call->group * totals->chunks_before, cost_of_chunk(call),
                     attend_chunks, &job);
  if (!call->out_of_memory)
    tni_parallel_for(call->heads * call->batch,
                     (totals->records_before / call->batch + 1) * job.record_pitch, merge_chunks,
                     &job);
  tni_cache_give(job.records, size);
}
