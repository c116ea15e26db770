/* A bitonic sorting network that sorts one short sequence in each lane, and so needs no shuffles
 * and no branches on data. Every comparison sends the smaller item to the earlier row, so rows past
 * the end can be taken to hold infinity, and the length need not be a power of two. */
#include <string.h>

#include "cpu/kernels/sorting/items.h"
#include "cpu/math/vector.h"

#define UNROLLED _Pragma("GCC unroll 8")

enum { LANES = TNI_PART_BYTES / 8, GROUP = TNI_NETWORK_BLOCK, FEW_ITEMS = 10 * LANES };

#define AS_DOUBLE (UINT64_C(1) << TNI_ITEM_BITS)

typedef uint64_t words __attribute__((vector_size(TNI_PART_BYTES)));

const int TNI_PER_ISA(tni_network_lanes) = LANES;

TNI_INLINE void exchange(f64_part *rows, int low, int high) {
  f64_part smaller = f64_part_smaller(rows[low], rows[high]);
  rows[high] = f64_part_larger(rows[low], rows[high]);
  rows[low] = smaller;
}

/* Merges each `size` rows: two sorted halves if `mirrored`, and else a bitonic sequence. */
TNI_INLINE void merge_in_registers(f64_part *rows, int count, int size, bool mirrored) {
  UNROLLED for (int distance = GROUP / 2; distance > 0; distance /= 2) {
    int partner = mirrored && 2 * distance == size ? size - 1 : distance;
    UNROLLED for (int row = 0; row < count; row++) {
      if (distance < size && !(row & distance)) exchange(rows, row, row ^ partner);
    }
  }
}

static void sort_groups(uint64_t *matrix, int64_t length) {
  for (int64_t start = 0; start < length; start += GROUP) {
    f64_part rows[GROUP];
    UNROLLED for (int row = 0; row < GROUP; row++) {
      memcpy(&rows[row], matrix + (start + row) * LANES, sizeof *rows);
    }
    merge_in_registers(rows, GROUP, 2, true);
    merge_in_registers(rows, GROUP, 4, true);
    merge_in_registers(rows, GROUP, 8, true);
    UNROLLED for (int row = 0; row < GROUP; row++) {
      memcpy(matrix + (start + row) * LANES, &rows[row], sizeof *rows);
    }
  }
}

/* Takes `count` rows that are `step` apart through the stages that involve only them. The first
 * half starts at `low`, and the second at `high`. Only if `ragged` may some lie past `length`. */
TNI_INLINE void merge_rows(uint64_t *matrix, int64_t length, int64_t low, int64_t high,
                           int64_t step, int count, bool mirrored, bool ragged) {
  f64_part rows[GROUP];
  UNROLLED for (int row = 0; row < count; row++) {
    int64_t at = row < count / 2 ? low + row * step : high + (row - count / 2) * step;
    rows[row] = f64_part_splat(INFINITY);
    if (!ragged || at < length) memcpy(&rows[row], matrix + at * LANES, sizeof *rows);
  }
  merge_in_registers(rows, count, count, mirrored);
  UNROLLED for (int row = 0; row < count; row++) {
    int64_t at = row < count / 2 ? low + row * step : high + (row - count / 2) * step;
    if (!ragged || at < length) memcpy(matrix + at * LANES, &rows[row], sizeof *rows);
  }
}

/* The first log2(count) stages of merging each block of `size` rows. */
TNI_INLINE void merge_pass(uint64_t *matrix, int64_t length, int64_t size, int count,
                           bool mirrored) {
  int64_t step = size / count;
  for (int64_t start = 0; start + step < length; start += size)
    for (int64_t offset = 0; offset < step; offset++) {
      int64_t low = start + offset;
      int64_t high = start + size / 2 + (mirrored ? step - 1 - offset : offset);
      if (start + size <= length)
        merge_rows(matrix, length, low, high, step, count, mirrored, false);
      else
        merge_rows(matrix, length, low, high, step, count, mirrored, true);
    }
}

/* `rows` is a multiple of GROUP. */
static void sort_columns(uint64_t *matrix, int64_t rows) {
  sort_groups(matrix, rows);
  /* The first pass of a merge takes as many stages as leave three for each of the others. */
  int count = 2;
  for (int64_t size = 2 * GROUP; size < 2 * rows; size *= 2) {
    if (count == 2) merge_pass(matrix, rows, size, 2, true);
    if (count == 4) merge_pass(matrix, rows, size, 4, true);
    if (count == 8) merge_pass(matrix, rows, size, 8, true);
    for (int64_t block = size / count; block > 1; block /= GROUP)
      merge_pass(matrix, rows, block, GROUP, false);
    count = count == GROUP ? 2 : 2 * count;
  }
}

/* Adds rows that come after every item, up to a multiple of GROUP, which it gives. */
static int64_t pad(uint64_t *matrix, int64_t length) {
  int64_t padded = (length + GROUP - 1) / GROUP * GROUP;
  for (int64_t i = length * LANES; i < padded * LANES; i++)
    matrix[i] = 2 * AS_DOUBLE;
  return padded;
}

/* No two items are equal, so the place of each is the number that are less. */
static void sort_by_counting(uint64_t *items, int64_t count) {
  double numbers[FEW_ITEMS + F64_LANES], places[FEW_ITEMS + F64_LANES];
  for (int64_t i = 0; i < count; i++)
    memcpy(&numbers[i], &(uint64_t){items[i] | AS_DOUBLE}, sizeof *numbers);
  f64_store(numbers + count, f64_splat(0));
  for (int64_t at = 0; at < count; at += F64_LANES) {
    f64 own = f64_load(numbers + at), less = f64_bits_splat(0);
    for (int64_t other = 0; other < count; other++)
      less = f64_bits_add(less, f64_select(f64_lt(f64_splat(numbers[other]), own),
                                           f64_bits_splat(1), f64_bits_splat(0)));
    f64_store(places + at, less);
  }
  for (int64_t i = 0; i < count; i++) {
    uint64_t item, place;
    memcpy(&item, &numbers[i], sizeof item);
    memcpy(&place, &places[i], sizeof place);
    items[place] = item ^ AS_DOUBLE;
  }
}

void TNI_PER_ISA(tni_sort_in_one_lane)(uint64_t *items, int64_t count) {
  if (count <= FEW_ITEMS) {
    sort_by_counting(items, count);
    return;
  }
  _Alignas(64) uint64_t matrix[(TNI_MOST_IN_ONE_LANE + GROUP) * LANES];
  for (int64_t i = 0; i < count; i++) {
    words copies = (words){0} + (items[i] | AS_DOUBLE);
    memcpy(matrix + i * LANES, &copies, sizeof copies);
  }
  sort_columns(matrix, pad(matrix, count));
  for (int64_t i = 0; i < count; i++)
    items[i] = matrix[i * LANES] ^ AS_DOUBLE;
}

void TNI_PER_ISA(tni_sort_in_lanes)(const tni_short_rows *rows) {
  const uint64_t *keys = rows->keys;
  uint64_t *matrix = rows->matrix, *orders = rows->orders;
  tni_item_packing packing = rows->packing;
  uint64_t kept = packing.dropped_bits ? AS_DOUBLE - 1 : (UINT64_C(1) << packing.position_bits) - 1;
  int64_t length = rows->length, padded = pad(matrix, length);
  for (int64_t first = 0; first < rows->count; first += LANES) {
    int64_t starts[LANES]; /* lanes that have no row repeat the last */
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
      starts[lane] = (first + lane < rows->count ? first + lane : rows->count - 1) * length;
    }
    words positions = (words){0} + AS_DOUBLE;
    for (int64_t i = 0; i < length; i++, positions += 1) {
      words items = {0};
      UNROLLED for (int lane = 0; lane < LANES; lane++) {
        items[lane] = keys[starts[lane] + i];
      }
      items = (items - packing.least_key) >> packing.dropped_bits << packing.position_bits;
      items |= positions;
      memcpy(matrix + i * LANES, &items, sizeof items);
    }
    sort_columns(matrix, padded);
    for (int64_t i = 0; i < length; i++)
      UNROLLED for (int lane = 0; lane < LANES; lane++) {
        orders[starts[lane] + i] = matrix[i * LANES + lane] & kept;
      }
  }
}
