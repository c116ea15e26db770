/* The inner loops of a transfer, which are all made from one statement about two elements. */
#ifndef TENON_CPU_KERNELS_INDEXING_ROW_LOOP_H
#define TENON_CPU_KERNELS_INDEXING_ROW_LOOP_H

#include "cpu/kernels/indexing/transfer.h"
#include "cpu/tuning.h"

enum { TNI_LOTS = 16 };

/* `count` rows of `length` elements. Steps are in bytes. */
typedef struct tni_rows {
  char *data[TNI_TRANSFER_ARRAYS];
  int64_t steps[TNI_TRANSFER_ARRAYS], row_steps[TNI_TRANSFER_ARRAYS];
  int64_t length, count;
  int64_t axis_size, axis_step; /* of the indexed axis */
  /* Rows that have one index each may be dealt into TNI_LOTS by it, in runs of 2^`lot_shift`
   * indices. The loop passes over those of the lots that have a bit here. */
  uint32_t other_lots;
  int lot_shift;
} tni_rows;

/* Stops at an index that is out of range, and returns false. */
typedef bool tni_row_loop(const tni_rows *rows);

/* For elements of `dtype`. The 16-bit floating dtypes can only be read and written. */
tni_row_loop *tni_row_loop_for(tni_action action, tn_dtype dtype);

/* Reads or writes elements of `bytes`; NULL if no dtype has that size. */
tni_row_loop *tni_move_loop(tni_action action, int64_t bytes);

/* Reads or writes rows that each have one index, and no gaps. */
tni_row_loop *tni_run_loop(tni_action action);

typedef struct tni_float_row_loops {
  tni_row_loop *f32[TNI_ACTIONS], *f64[TNI_ACTIONS];
  tni_row_loop *add_f32_to_f64, *add_c64_to_c128;
} tni_float_row_loops;
TNI_DECLARE_PER_ISA(const tni_float_row_loops, tni_float_rows);

typedef void tni_element_action(void *plain, void *indexed);

#define SPECIALISED static inline __attribute__((always_inline))

SPECIALISED char *start_of_row(const tni_rows *rows, int array, int64_t row) {
  return rows->data[array] + row * rows->row_steps[array];
}

/* Fibonacci hashing, so that indices with a regular spacing still reach every lot. */
SPECIALISED bool is_for_others(const tni_rows *rows, int64_t row) {
  if (!rows->other_lots) return false;
  uint64_t run = *(uint64_t *)start_of_row(rows, TNI_INDEX, row) >> rows->lot_shift;
  return rows->other_lots >> run * 0x9e3779b97f4a7c15 / (UINT64_MAX / TNI_LOTS + 1) & 1;
}

/* Where the elements of a row lie that has one index throughout; NULL if that is out of range. */
SPECIALISED char *indexed_run(const tni_rows *rows, int64_t row) {
  int64_t index = *(int64_t *)start_of_row(rows, TNI_INDEX, row);
  if (tni_is_outside(index, rows->axis_size)) return NULL;
  return start_of_row(rows, TNI_INDEXED, row) + index * rows->axis_step;
}

/* The processor cannot foresee where a later run starts, but follows a long one by itself. */
SPECIALISED void prefetch_later_run(const tni_rows *rows, int64_t row) {
  enum { AHEAD = 8, LINE = 64, MOST_BYTES = 4 * LINE };
  const char *run = row + AHEAD < rows->count && !is_for_others(rows, row + AHEAD)
                        ? indexed_run(rows, row + AHEAD)
                        : NULL;
  int64_t bytes = rows->length * rows->steps[TNI_INDEXED];
  for (int64_t at = 0; run && at < bytes && at < MOST_BYTES; at += LINE)
    __builtin_prefetch(run + at);
}

/* Goes on from element `at` of a run while whole blocks are left. A block has a known length, and
 * so compiles to vector instructions. */
SPECIALISED int64_t act_in_blocks(const tni_rows *rows, char *plain, char *indexed, int64_t at,
                                  int64_t block, tni_element_action *act) {
  for (; at + block <= rows->length; at += block) {
#ifndef __clang__ /* which checks for overlap as it runs */
#pragma GCC ivdep
#endif
    for (int64_t i = 0; i < block; i++)
      act(plain + (at + i) * rows->steps[TNI_PLAIN], indexed + (at + i) * rows->steps[TNI_INDEXED]);
  }
  return at;
}

SPECIALISED bool act_on_runs(tni_rows rows, tni_element_action *act) {
  for (int64_t row = 0; row < rows.count; row++) {
    prefetch_later_run(&rows, row);
    if (is_for_others(&rows, row)) continue;
    char *plain = start_of_row(&rows, TNI_PLAIN, row);
    char *indexed = indexed_run(&rows, row);
    if (!indexed) return false;
    int64_t done = act_in_blocks(&rows, plain, indexed, 0, 64 / rows.steps[TNI_INDEXED], act);
    done = act_in_blocks(&rows, plain, indexed, done, 16 / rows.steps[TNI_INDEXED], act);
    act_in_blocks(&rows, plain, indexed, done, 1, act);
  }
  return true;
}

SPECIALISED bool act_on_each(tni_rows rows, tni_element_action *act) {
  for (int64_t row = 0; row < rows.count; row++) {
    if (is_for_others(&rows, row)) continue;
    char *plain = start_of_row(&rows, TNI_PLAIN, row);
    char *indexed = start_of_row(&rows, TNI_INDEXED, row);
    char *indices = start_of_row(&rows, TNI_INDEX, row);
#pragma GCC unroll 2
    for (int64_t i = 0; i < rows.length; i++) {
      int64_t index = *(int64_t *)(indices + i * rows.steps[TNI_INDEX]);
      if (tni_is_outside(index, rows.axis_size)) return false;
      act(plain + i * rows.steps[TNI_PLAIN],
          indexed + i * rows.steps[TNI_INDEXED] + index * rows.axis_step);
    }
  }
  return true;
}

/* Each call is compiled with the steps that its condition makes known. */
SPECIALISED bool act_on_rows(tni_rows rows, int64_t plain_bytes, int64_t indexed_bytes,
                             tni_element_action *act) {
  const int64_t *steps = rows.steps;
  if (steps[TNI_INDEX] == 0 && steps[TNI_INDEXED] == indexed_bytes) {
    if (steps[TNI_PLAIN] == plain_bytes) return act_on_runs(rows, act);
    if (steps[TNI_PLAIN] == 0) return act_on_runs(rows, act);
  }
  if (steps[TNI_INDEX] == sizeof(int64_t) && steps[TNI_PLAIN] == plain_bytes &&
      steps[TNI_INDEXED] == 0 && rows.axis_step == indexed_bytes)
    return act_on_each(rows, act);
  return act_on_each(rows, act);
}

/* Defines a tni_row_loop that runs `statement` on `*plain` and `*indexed`. */
#define MIXED_ROW_LOOP(name, plain_type, indexed_type, statement)                                  \
  SPECIALISED void name##_element(void *plain_bytes, void *indexed_bytes) {                        \
    typedef plain_type term;                                                                       \
    typedef indexed_type element;                                                                  \
    term *plain = plain_bytes;                                                                     \
    element *indexed = indexed_bytes;                                                              \
    statement;                                                                                     \
  }                                                                                                \
  static bool name(const tni_rows *rows) {                                                         \
    return act_on_rows(*rows, sizeof(plain_type), sizeof(indexed_type), name##_element);           \
  }
#define ROW_LOOP(name, type, statement) MIXED_ROW_LOOP(name, type, type, statement)

/* For floating and complex types. */
#define RUNNING_PRODUCT_LOOP(name, type)                                                           \
  SPECIALISED void name##_element(void *plain, void *indexed) {                                    \
    typedef type element;                                                                          \
    element before = *(element *)indexed;                                                          \
    *(element *)indexed = before * *(element *)plain;                                              \
    *(element *)plain = before;                                                                    \
  }                                                                                                \
  static bool name(const tni_rows *rows) {                                                         \
    return act_on_each(*rows, name##_element);                                                     \
  }

#endif
