/* The loops of columns.h for one type T. */

TNI_INLINE ELEMENT V(total)(PART a) {
  typedef ELEMENT quarter __attribute__((vector_size(16)));
  quarter quarters[TNI_PART_BYTES / 16];
  memcpy(quarters, &a, sizeof a);
  quarter sum = quarters[0];
#pragma GCC unroll 4
  for (int i = 1; i < TNI_PART_BYTES / 16; i++)
    sum += quarters[i];
  return PICK((sum[0] + sum[2]) + (sum[1] + sum[3]), sum[0] + sum[1]);
}

static double V(largest)(const void *numbers, int64_t count) {
  T largest = V(splat)(0), spoiled = largest;
  for (int64_t i = 0; i < count; i += LANES) {
    const ELEMENT *from = (const ELEMENT *)numbers + i;
    T x = i + LANES <= count ? V(load)(from) : V(load_first)(from, count - i, 0);
    largest = V(larger)(largest, V(abs)(x));
    spoiled = V(bits_or)(spoiled, V(sub)(x, x));
  }
  return V(max_lanes)(V(add)(largest, spoiled));
}

/* Below, a range of rows starts at a whole register, and may end within the padding. */

static inline double V(dot)(const ELEMENT *a, const ELEMENT *b, int64_t row, int64_t rows) {
  double total = 0;
  while (row < rows) {
    PART even = {0}, odd = {0};
    int64_t end = smaller(row + RUN, rows);
    for (; row + STEP < end; row += 2 * STEP) {
      even = FMA(AT(a + row), AT(b + row), even);
      odd = FMA(AT(a + row + STEP), AT(b + row + STEP), odd);
    }
    for (; row < end; row += STEP)
      even = FMA(AT(a + row), AT(b + row), even);
    total += V(total)(even + odd);
  }
  return total;
}

static inline void V(add_multiple)(ELEMENT *to, ELEMENT factor, const ELEMENT *from, int64_t row,
                                   int64_t rows) {
  for (; row < rows; row += STEP)
    AT(to + row) = FMA(SPLAT(factor), AT(from + row), AT(to + row));
}

static inline void V(set_multiple)(ELEMENT *to, ELEMENT factor, const ELEMENT *from, int64_t row,
                                   int64_t rows) {
  for (; row < rows; row += STEP)
    AT(to + row) = SPLAT(factor) * AT(from + row);
}

/* Clears what a loop from `row` would read before it. */
static inline void V(clear_before)(ELEMENT *vector, int64_t row) {
  V(part_mask) before = V(mask_first)(row - ALIGNED(row)).low;
  AT(vector + ALIGNED(row)) = V(part_select)(before, SPLAT(0), AT(vector + ALIGNED(row)));
}

#include "cpu/kernels/linalg/pivoting.inc"

#include "cpu/kernels/linalg/reflections.inc"

#include "cpu/kernels/linalg/condensing.inc"

const tni_column_loops TNI_PER_ISA(TNI_JOIN(tni_column_loops, T)) = {
    V(largest), V(eliminate), V(triangulate), V(join), V(tridiagonalise), V(bidiagonalise)};
