/* Writing new tokens into a cache of either kind. Every place is checked before any is written. */
#include <inttypes.h>

#include "base/memory.h"
#include "cpu/kernels/attention/cached.h"
#include "cpu/kernels/attention/heads.h"
#include "cpu/kernels/offsets.h"
#include "cpu/threads.h"
#include "generated/natives.h"

typedef struct writing {
  tni_head_matrices cache, input;
  int64_t *places; /* the start of each sequence, or the slot of each token */
  int64_t count, heads, width;
  int64_t rows; /* the tokens of a sequence, or the block size */
} writing;

static writing describe(const tn_tensor *cache, const tn_tensor *input, bool paged) {
  int64_t count = tni_size_from_end(input, paged ? 3 : 4);
  return (writing){.cache = tni_head_matrices_of(cache, false),
                   .input = tni_head_matrices_of(input, paged),
                   .places = tni_allocate_zeroed((size_t)count + 1, sizeof(int64_t)),
                   .count = count,
                   .heads = tni_size_from_end(input, paged ? 2 : 3),
                   .width = tni_size_from_end(input, 1),
                   .rows = tni_size_from_end(paged ? cache : input, 2)};
}

static void write_runs(void *context, int64_t begin, int64_t end) {
  const writing *job = context;
  for (int64_t item = begin; item < end; item++) {
    int64_t sequence = item / job->heads, head = item % job->heads;
    tni_cast_rows(tni_head_rows(&job->cache, sequence, head, job->places[sequence]),
                  tni_head_rows(&job->input, sequence, head, 0), job->rows, job->width);
  }
}

static tn_error *read_starts(const writing *job, tn_value starts, const tn_tensor *cache) {
  int64_t capacity = tni_size_from_end(cache, 2);
  for (int64_t sequence = 0; sequence < job->count; sequence++) {
    int64_t start = job->places[sequence] = tni_integer_for(starts, sequence);
    if (start < 0 || start > capacity - job->rows)
      return tni_fail(TN_ERROR_INDEX,
                      "cannot write %" PRId64 " token%s from position %" PRId64
                      " of sequence %" PRId64 ": the capacity of cache %s is %" PRId64,
                      job->rows, job->rows == 1 ? "" : "s", start, sequence,
                      tni_describe(cache).text, capacity);
  }
  return NULL;
}

tn_error *tni_read_cache_starts(const tn_tensor *cache, const tn_tensor *input, tn_value start,
                                int64_t **places) {
  writing job = describe(cache, input, false);
  *places = job.places;
  return job.places ? read_starts(&job, start, cache) : tni_out_of_memory();
}

tn_error *tni_cpu_kv_cache_write(tn_tensor *const *results, const tn_tensor *input,
                                 tn_value start) {
  writing job = describe(results[0], input, false);
  tn_error *error = job.places ? read_starts(&job, start, results[0]) : tni_out_of_memory();
  if (!error && input->numel)
    tni_parallel_for(job.count * job.heads, job.rows * job.width, write_runs, &job);
  tni_free(job.places);
  return error;
}

/* Threads share the heads, so that of two tokens with one slot the later always stays. */
static void write_slots(void *context, int64_t begin, int64_t end) {
  const writing *job = context;
  for (int64_t token = 0; token < job->count; token++) {
    int64_t slot = job->places[token];
    if (slot < 0) continue;
    tni_operand to = tni_head_rows(&job->cache, slot / job->rows, begin, slot % job->rows);
    tni_operand from = tni_head_rows(&job->input, 0, begin, token);
    to.row_stride = job->cache.head_stride;
    from.row_stride = job->input.head_stride;
    tni_cast_rows(to, from, end - begin, job->width);
  }
}

static tn_error *read_slots(const writing *job, const tn_tensor *slots, const tn_tensor *cache) {
  for (int64_t token = 0; token < job->count; token++) {
    int64_t slot = job->places[token] = tni_integer_at(slots, token * slots->strides[0]);
    if (slot != -1 && (slot < 0 || !job->rows || slot / job->rows >= cache->spec.sizes[0]))
      return tni_fail(TN_ERROR_INDEX,
                      "slot %" PRId64 " of token %" PRId64 " is out of range for cache %s", slot,
                      token, tni_describe(cache).text);
  }
  return NULL;
}

tn_error *tni_read_cache_slots(const tn_tensor *cache, const tn_tensor *input,
                               const tn_tensor *slots, int64_t **places) {
  writing job = describe(cache, input, true);
  *places = job.places;
  return job.places ? read_slots(&job, slots, cache) : tni_out_of_memory();
}

tn_error *tni_cpu_paged_cache_write(tn_tensor *const *results, const tn_tensor *input,
                                    const tn_tensor *slots) {
  writing job = describe(results[0], input, true);
  tn_error *error = job.places ? read_slots(&job, slots, results[0]) : tni_out_of_memory();
  if (!error && input->numel) tni_parallel_for(job.heads, job.count * job.width, write_slots, &job);
  tni_free(job.places);
  return error;
}
