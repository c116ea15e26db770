/* Sorting a long sequence: one pass deals its items into buckets that fit a core's cache, and each
 * bucket is then sorted alone. Buckets are runs of the bins of a fine histogram, so they are of
 * about one size however the keys are spread. Threads share both stages. */
#include <string.h>
#include <tenon/runtime.h>

#include "cpu/kernels/lines.h"
#include "cpu/kernels/sorting/items.h"
#include "cpu/kernels/sorting/rows.h"
#include "cpu/threads.h"
#include "tensor/cache.h"

enum {
  BLOCK = 512, /* keys are made this many at a time, in each pass anew */
  SHORTEST_CHUNK = 1 << 14,
  MOST_CHUNKS = 64,
  MOST_BIN_BITS = 16,
  SMALLEST_BUCKET = 1 << 12,
  MOST_BUCKETS = 1 << 10,
  PASS_COST = 12,
};

typedef struct partition partition;

/* Is given the keys of `count` elements from `first` on. */
typedef void block_task(partition *job, int64_t chunk, const uint64_t *keys, int64_t first,
                        int64_t count);

struct partition {
  const tni_sequence *sequence;
  uint64_t *items;
  int64_t chunks, chunk_length; /* a chunk is one thread's part of the sequence */
  tni_key_range ranges[MOST_CHUNKS];
  tni_item_packing packing;
  int bin_shift;
  int64_t bins, buckets, largest_bucket;
  int64_t *counters; /* [chunks, bins]: sizes of bins, and then cursors of buckets */
  uint16_t *bucket_of_bin;
  int64_t starts[MOST_BUCKETS + 2];
  block_task *pass;
};

static void pass_over_chunks(void *context, int64_t begin, int64_t end) {
  partition *job = context;
  uint64_t keys[BLOCK];
  for (int64_t chunk = begin; chunk < end; chunk++) {
    int64_t start = chunk * job->chunk_length;
    int64_t stop = start + tni_part_size(job->sequence->length, start, job->chunk_length);
    for (int64_t first = start; first < stop; first += BLOCK) {
      int64_t count = tni_part_size(stop, first, BLOCK);
      tni_load_keys(keys, job->sequence, first, count);
      job->pass(job, chunk, keys, first, count);
    }
  }
}

static void measure(partition *job, int64_t chunk, const uint64_t *keys, int64_t first,
                    int64_t count) {
  tni_key_range range = tni_range_of(keys, count);
  bool is_first = first == chunk * job->chunk_length;
  job->ranges[chunk] = is_first ? range : tni_join_ranges(job->ranges[chunk], range);
}

static void tally(partition *job, int64_t chunk, const uint64_t *keys, int64_t first,
                  int64_t count) {
  int64_t *sizes = job->counters + chunk * job->bins;
  uint64_t least = job->packing.least_key;
  int shift = job->bin_shift;
  if (first == chunk * job->chunk_length) memset(sizes, 0, (size_t)job->bins * sizeof *sizes);
  for (int64_t i = 0; i < count; i++)
    sizes[(keys[i] - least) >> shift]++;
}

static void deal(partition *job, int64_t chunk, const uint64_t *keys, int64_t first,
                 int64_t count) {
  int64_t *cursors = job->counters + chunk * job->bins;
  const uint16_t *bucket_of_bin = job->bucket_of_bin;
  uint64_t *items = job->items;
  tni_item_packing packing = job->packing;
  int shift = job->bin_shift;
  for (int64_t i = 0; i < count; i++) {
    int64_t at = cursors[bucket_of_bin[(keys[i] - packing.least_key) >> shift]]++;
    items[at] = tni_pack(packing, keys[i], (uint64_t)(first + i));
  }
}

static void run_pass(partition *job, block_task *pass) {
  job->pass = pass;
  tni_parallel_for(job->chunks, PASS_COST * job->chunk_length, pass_over_chunks, job);
}

/* Ends a bucket, whose size in each chunk is `sizes`. Its cursors take the place of counters that
 * have been read, since there are no more buckets than bins. */
static void close_bucket(partition *job, int64_t *sizes) {
  int64_t start = job->starts[job->buckets], end = start;
  for (int64_t chunk = 0; chunk < job->chunks; chunk++) {
    job->counters[chunk * job->bins + job->buckets] = end;
    end += sizes[chunk];
    sizes[chunk] = 0;
  }
  job->starts[++job->buckets] = end;
  if (end - start > job->largest_bucket) job->largest_bucket = end - start;
}

static void choose_buckets(partition *job) {
  int64_t enough = tni_parts_covering(job->sequence->length, MOST_BUCKETS);
  if (enough < SMALLEST_BUCKET) enough = SMALLEST_BUCKET;
  int64_t sizes[MOST_CHUNKS] = {0};
  for (int64_t bin = 0, size = 0; bin < job->bins; bin++) {
    job->bucket_of_bin[bin] = (uint16_t)job->buckets;
    for (int64_t chunk = 0; chunk < job->chunks; chunk++) {
      sizes[chunk] += job->counters[chunk * job->bins + bin];
      size += job->counters[chunk * job->bins + bin];
    }
    if (size < enough && bin + 1 < job->bins) continue;
    close_bucket(job, sizes);
    size = 0;
  }
}

/* Sorts the buckets that start within one chunk's length, so that threads get like shares. */
static bool sort_buckets(void *context, int64_t chunk, uint64_t *spare) {
  const partition *job = context;
  for (int64_t bucket = 0; bucket < job->buckets; bucket++) {
    int64_t start = job->starts[bucket], count = job->starts[bucket + 1] - start;
    if (start / job->chunk_length != chunk) continue;
    tni_sort_items(job->items + start, spare, count, job->packing.position_bits);
    tni_unpack_items(job->sequence, job->packing, job->items + start, spare, count);
  }
  return true;
}

static void choose_bins(partition *job) {
  tni_key_range range = job->ranges[0];
  for (int64_t chunk = 1; chunk < job->chunks; chunk++)
    range = tni_join_ranges(range, job->ranges[chunk]);
  job->packing = tni_packing_for(range, job->sequence->length);
  int varying = tni_bit_width(range.greatest - range.least);
  int bits = tni_clamp_bits(tni_bit_width((uint64_t)job->chunk_length) - 4, 1, MOST_BIN_BITS);
  job->bin_shift = varying > bits ? varying - bits : 0;
  job->bins = (int64_t)((range.greatest - range.least) >> job->bin_shift) + 1;
}

bool tni_sort_long_sequence(const tni_sequence *sequence, uint64_t *order) {
  int64_t chunks = tni_parts_covering(sequence->length, SHORTEST_CHUNK);
  if (chunks > MOST_CHUNKS) chunks = MOST_CHUNKS;
  if (chunks > tn_get_num_threads()) chunks = tn_get_num_threads();
  partition job = {.sequence = sequence,
                   .items = order,
                   .chunks = chunks,
                   .chunk_length = tni_parts_covering(sequence->length, chunks)};
  run_pass(&job, measure);
  choose_bins(&job);

  size_t bytes = (size_t)job.bins * ((size_t)chunks * sizeof(int64_t) + sizeof(uint16_t));
  job.counters = tni_cache_take(bytes);
  if (!job.counters) return false;
  job.bucket_of_bin = (uint16_t *)(job.counters + chunks * job.bins);
  run_pass(&job, tally);
  choose_buckets(&job);
  run_pass(&job, deal);
  tni_cache_give(job.counters, bytes);
  return tni_each_with_scratch(chunks, TNI_SORT_COST * job.chunk_length, job.largest_bucket,
                               sort_buckets, &job);
}
