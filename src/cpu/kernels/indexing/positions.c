/* Kernels whose results are indices. */
#include "cpu/kernels/indexing/positions.h"

#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "cpu/cast.h"
#include "cpu/copy.h"
#include "cpu/kernels/indexing/transfer.h"
#include "cpu/kernels/lines.h"
#include "cpu/kernels/staging.h"
#include "cpu/threads.h"
#include "generated/natives.h"

enum { WORD = 64, BLOCK_WORDS = 64, BLOCK = WORD * BLOCK_WORDS };

/* A bit for each of 64 bytes that is not zero. */
static uint64_t pack_word(const char *bytes) {
  const uint64_t low_bits = 0x7f7f7f7f7f7f7f7f;
  const uint64_t gather_top_bits = 0x0002040810204081; /* moves bit 8k + 7 to bit 56 + k */
  uint64_t word = 0;
  for (int at = 0; at < WORD; at += 8) {
    uint64_t eight;
    memcpy(&eight, bytes + at, sizeof eight);
    uint64_t top_bits = (((eight & low_bits) + low_bits) | eight) & ~low_bits;
    word |= top_bits * gather_top_bits >> 56 << at;
  }
  return word;
}

typedef struct marking {
  tni_marks *marks;
  const tn_tensor *dense;
} marking;

/* Leaves the count of each block in `starts`. */
static void mark_blocks(void *context, int64_t begin, int64_t end) {
  const marking *job = context;
  tn_dtype dtype = job->dense->spec.dtype;
  int64_t bytes = tni_element_bytes(dtype);
  char buffer[BLOCK];
  for (int64_t block = begin; block < end; block++) {
    int64_t length = tni_part_size(job->marks->length, block * BLOCK, BLOCK);
    int64_t words = tni_parts_covering(length, WORD);
    const char *truths = tni_data(job->dense) + block * BLOCK * bytes;
    if (bytes > 1 || length < BLOCK) {
      tni_cast_between(TN_BOOL, dtype)(buffer, 1, truths, bytes, length);
      memset(buffer + length, 0, (size_t)(words * WORD - length));
      truths = buffer;
    }
    int64_t count = 0;
    for (int64_t at = 0; at < words; at++) {
      uint64_t word = job->marks->words[block * BLOCK_WORDS + at] = pack_word(truths + at * WORD);
      count += __builtin_popcountll(word);
    }
    job->marks->starts[block] = count;
  }
}

tn_error *tni_marks_of(const tn_tensor *input, tni_marks *marks) {
  int64_t words = tni_parts_covering(input->numel, WORD);
  int64_t blocks = tni_parts_covering(input->numel, BLOCK);
  tn_tensor *dense;
  TNI_TRY(tni_contiguous_as(input, input->contiguous ? input->spec.dtype : TN_BOOL, &dense));
  *marks = (tni_marks){.length = input->numel};
  marks->words = tni_allocate((size_t)(words + blocks + 1) * sizeof *marks->words);
  if (marks->words) {
    marks->starts = (int64_t *)marks->words + words;
    tni_parallel_for(blocks, BLOCK / 2, mark_blocks, &(marking){marks, dense});
  }
  tn_release(dense);
  if (!marks->words) return tni_out_of_memory();
  for (int64_t block = 0; block < blocks; block++) {
    int64_t count = marks->starts[block];
    marks->starts[block] = marks->count;
    marks->count += count;
  }
  return NULL;
}

void tni_marks_free(tni_marks *marks) {
  tni_free(marks->words);
}

/* Replaces each of `count` numbers below `limit` with its remainder, and stores its quotient. Below
 * 2^32, a reciprocal of 64 bits that is rounded up gives the exact quotient, without a division. */
static void divide_all(int64_t *numbers, int64_t *quotients, int64_t count, int64_t divisor,
                       int64_t limit) {
  __extension__ typedef unsigned __int128 uint128;
  bool is_small = limit <= UINT32_MAX && divisor > 1;
  uint64_t reciprocal = UINT64_MAX / (uint64_t)divisor + 1;
  for (int64_t i = 0; i < count; i++) {
    int64_t number = numbers[i];
    int64_t quotient =
        is_small ? (int64_t)((uint128)reciprocal * (uint64_t)number >> 64) : number / divisor;
    quotients[i] = quotient;
    numbers[i] = number - quotient * divisor;
  }
}

/* A matrix of `count` columns, whose last row starts out with positions in row-major order. */
typedef struct unravelling {
  tn_ints sizes;
  int64_t limit; /* their product */
  int64_t count;
  int64_t *coordinates;
} unravelling;

static int64_t *row_of(const unravelling *job, int32_t axis) {
  return job->coordinates + axis * job->count;
}

static void unravel(void *context, int64_t begin, int64_t end) {
  const unravelling *job = context;
  for (int32_t axis = job->sizes.count - 1; axis > 0; axis--)
    divide_all(row_of(job, axis) + begin, row_of(job, axis - 1) + begin, end - begin,
               job->sizes.data[axis], job->limit);
}

typedef struct listing {
  const tni_marks *marks;
  unravelling matrix;
} listing;

static void list_blocks(void *context, int64_t begin, int64_t end) {
  listing *job = context;
  const tni_marks *marks = job->marks;
  int64_t *positions = row_of(&job->matrix, job->matrix.sizes.count - 1);
  for (int64_t block = begin; block < end; block++) {
    int64_t next = marks->starts[block];
    int64_t stop = block * BLOCK + tni_part_size(marks->length, block * BLOCK, BLOCK);
    for (int64_t at = block * BLOCK; at < stop; at += WORD)
      for (uint64_t word = marks->words[at / WORD]; word; word &= word - 1)
        positions[next++] = at + __builtin_ctzll(word);
    unravel(&job->matrix, marks->starts[block], next);
  }
}

void tni_list_marks(const tni_marks *marks, tn_ints sizes, int64_t *coordinates) {
  if (marks->count == 0 || sizes.count == 0) return;
  int64_t blocks = tni_parts_covering(marks->length, BLOCK);
  tni_parallel_for(blocks, BLOCK_WORDS + 4 * sizes.count * marks->count / blocks, list_blocks,
                   &(listing){marks, {sizes, marks->length, marks->count, coordinates}});
}

tn_error *tni_cpu_nonzero(tn_tensor *const *results, const tn_tensor *input) {
  tni_marks marks;
  TNI_TRY(tni_marks_of(input, &marks));
  tn_error *error = tni_settle_sizes(results[0], TN_INTS(input->spec.rank, marks.count));
  if (!error) tni_list_marks(&marks, tni_spec_sizes(&input->spec), (int64_t *)tni_data(results[0]));
  tni_marks_free(&marks);
  return error;
}

tn_error *tni_cpu_unravel_index(tn_tensor *const *results, const tn_tensor *indices,
                                tn_ints shape) {
  if (results[0]->numel == 0) return NULL;
  tni_spec spec;
  TNI_TRY(tni_spec_of_sizes(&spec, TN_INT64, shape));
  unravelling job = {shape, tni_spec_numel(&spec), indices->numel, (int64_t *)tni_data(results[0])};
  tn_tensor *positions;
  TNI_TRY(tni_contiguous_as(indices, TN_INT64, &positions));
  const int64_t *bad = tni_first_outside(positions, 0, job.limit);
  tn_error *error = NULL;
  if (bad) {
    error =
        tni_fail(TN_ERROR_INDEX, "index %" PRId64 " is out of range for shape %s, of size %" PRId64,
                 *bad, tni_sizes_phrase(shape).text, job.limit);
  } else {
    memcpy(row_of(&job, shape.count - 1), tni_data(positions), (size_t)job.count * sizeof *bad);
    tni_parallel_for(job.count, 4 * shape.count, unravel, &job);
  }
  tn_release(positions);
  return error;
}

static tn_error *add_up_repeats(const int64_t *repeats, int64_t count, int64_t *total) {
  *total = 0;
  for (int64_t i = 0; i < count; i++) {
    if (repeats[i] < 0)
      return tni_fail(TN_ERROR_VALUE, "repeats must not be negative, got %" PRId64, repeats[i]);
    if (__builtin_add_overflow(*total, repeats[i], total))
      return tni_fail(TN_ERROR_VALUE, "repeats add up to more than a size can be");
  }
  return NULL;
}

static tn_error *size_for_repeats(tn_tensor *result, const int64_t *repeats, int64_t count,
                                  bool is_sized) {
  int64_t total;
  TNI_TRY(add_up_repeats(repeats, count, &total));
  if (!is_sized) return tni_settle_sizes(result, TN_INTS(total));
  if (result->numel == total) return NULL;
  return tni_fail(TN_ERROR_SHAPE, "output_size is %" PRId64 ", but repeats add up to %" PRId64,
                  result->numel, total);
}

/* Writing too many, where a later run overwrites them, spares short runs a mispredicted branch. */
static void write_repeats(int64_t *to, int64_t total, const int64_t *repeats, int64_t count) {
  enum { SHORT_RUN = 8 };
  for (int64_t i = 0, at = 0; i < count; at += repeats[i++]) {
    if (repeats[i] <= SHORT_RUN && at + SHORT_RUN <= total) {
      for (int k = 0; k < SHORT_RUN; k++)
        to[at + k] = i;
    } else {
      for (int64_t k = 0, length = repeats[i]; k < length; k++)
        to[at + k] = i;
    }
  }
}

tn_error *tni_cpu_repeat_positions(tn_tensor *const *results, const tn_tensor *repeats,
                                   bool is_sized) {
  tni_stage stage = {0};
  const int64_t *counts = tni_stage_input(&stage, repeats, TN_INT64);
  if (!stage.error) stage.error = size_for_repeats(results[0], counts, repeats->numel, is_sized);
  if (stage.error) return tni_stage_finish(&stage);
  int64_t *positions = tni_stage_result(&stage, results[0], TN_INT64);
  if (!stage.error) write_repeats(positions, results[0]->numel, counts, repeats->numel);
  return tni_stage_finish(&stage);
}
