/* Radix sorting, for as many items as the caches hold. Up to three passes sort by the leading bits
 * of the range that the keys span, which leaves few ties; each run of those is then sorted alone.
 * So the time is linear on every input, and hardly depends on the width of the keys. */
#include <string.h>

#include "cpu/kernels/sorting/items.h"

enum {
  FEW_ITEMS = 4, /* are sorted by insertion */
  MOST_PASSES = 3,
  MOST_DIGIT_BITS = 11,
  /* Beyond those that could just tell the items apart: floats crowd into a few exponents. */
  EXTRA_BITS = 12,
};

static void sort_by_insertion(uint64_t *items, int64_t count) {
  for (int64_t next = 1; next < count; next++) {
    uint64_t item = items[next];
    int64_t at = next;
    for (; at > 0 && items[at - 1] > item; at--)
      items[at] = items[at - 1];
    items[at] = item;
  }
}

/* The digits of `item - base` that start at bit `shift`. */
typedef struct digits {
  uint64_t base;
  int shift, bits, passes;
} digits;

/* Not inlined, so that its counters are off the stack while its caller recurses. */
__attribute__((noinline)) static void sort_by_digits(uint64_t *items, uint64_t *spare,
                                                     int64_t count, digits plan) {
  int64_t counters[2][1 << MOST_DIGIT_BITS];
  uint64_t mask = (UINT64_C(1) << plan.bits) - 1;
  uint64_t *from = items, *to = spare;
  memset(counters[0], 0, (mask + 1) * sizeof **counters);
  for (int64_t i = 0; i < count; i++)
    counters[0][(items[i] - plan.base) >> plan.shift & mask]++;

  for (int pass = 0; pass < plan.passes; pass++, plan.shift += plan.bits) {
    int64_t *starts = counters[pass % 2], *next = counters[1 - pass % 2];
    for (int64_t digit = 0, total = 0; digit <= (int64_t)mask; digit++) {
      int64_t size = starts[digit];
      starts[digit] = total;
      total += size;
    }
    if (pass + 1 == plan.passes) {
      for (int64_t i = 0; i < count; i++)
        to[starts[(from[i] - plan.base) >> plan.shift & mask]++] = from[i];
    } else {
      memset(next, 0, (mask + 1) * sizeof *next);
      for (int64_t i = 0; i < count; i++) {
        uint64_t item = from[i], rest = (item - plan.base) >> plan.shift;
        to[starts[rest & mask]++] = item;
        next[rest >> plan.bits & mask]++;
      }
    }
    uint64_t *filled = to;
    to = from;
    from = filled;
  }
  if (from != items) memcpy(items, from, (size_t)count * sizeof *items);
}

/* Finds the next run, from `*start` on, of several items that agree in `item - base` from bit
 * `shift` up. Gives its size, or 0. */
static int64_t next_run(const uint64_t *items, int64_t count, int64_t *start, uint64_t base,
                        int shift) {
  int64_t end = *start + 1;
  while (end < count && ((items[end - 1] - base) ^ (items[end] - base)) >> shift)
    end++;
  if (end >= count) return 0;
  *start = end - 1;
  while (end < count && !(((items[*start] - base) ^ (items[end] - base)) >> shift))
    end++;
  return end - *start;
}

static void sort_items_within(uint64_t *items, uint64_t *spare, int64_t count, int position_bits,
                              tni_key_range range) {
  digits plan = {.base = range.least >> position_bits << position_bits};
  int varying = tni_bit_width((range.greatest - plan.base) >> position_bits);
  if (varying == 0) return;
  int count_bits = tni_bit_width((uint64_t)count);
  int widest = tni_clamp_bits(count_bits, 1, MOST_DIGIT_BITS);
  int wanted = tni_clamp_bits(count_bits + EXTRA_BITS, 1, varying);
  plan.passes = tni_clamp_bits((wanted + widest - 1) / widest, 1, MOST_PASSES);
  int used = tni_clamp_bits(plan.passes * widest, 1, varying);
  plan.bits = (used + plan.passes - 1) / plan.passes;
  plan.shift = position_bits + varying - used;
  sort_by_digits(items, spare, count, plan);
  if (used == varying) return;
  for (int64_t at = 0, size; (size = next_run(items, count, &at, plan.base, plan.shift));
       at += size)
    tni_sort_items(items + at, spare, size, position_bits);
}

void tni_sort_items(uint64_t *items, uint64_t *spare, int64_t count, int position_bits) {
  if (count <= FEW_ITEMS)
    sort_by_insertion(items, count);
  else if (count <= TNI_MOST_IN_ONE_LANE)
    TNI_FOR_ISA(tni_sort_in_one_lane)(items, count);
  else
    sort_items_within(items, spare, count, position_bits, tni_range_of(items, count));
}

static void keep_positions(uint64_t *items, int64_t count, int position_bits) {
  uint64_t mask = (UINT64_C(1) << position_bits) - 1;
  for (int64_t i = 0; i < count; i++)
    items[i] &= mask;
}

void tni_unpack_items(const tni_sequence *sequence, tni_item_packing packing, uint64_t *items,
                      uint64_t *spare, int64_t count) {
  int64_t done = 0;
  for (int64_t at = 0, size;
       packing.dropped_bits && (size = next_run(items, count, &at, 0, packing.position_bits));
       done = at += size) {
    keep_positions(items + done, at + size - done, packing.position_bits);
    tni_sort_positions(sequence, items + at, spare, size);
  }
  keep_positions(items + done, count - done, packing.position_bits);
}

/* `spare` starts as the keys of the elements at `positions`. */
static void sort_loaded(const tni_sequence *sequence, uint64_t *positions, uint64_t *spare,
                        int64_t count) {
  tni_key_range range = tni_range_of(spare, count);
  if (range.least == range.greatest) return;
  tni_item_packing packing = tni_packing_for(range, sequence->length);
  for (int64_t i = 0; i < count; i++)
    positions[i] = tni_pack(packing, spare[i], positions[i]);
  if (count <= TNI_MOST_IN_ONE_LANE)
    tni_sort_items(positions, spare, count, packing.position_bits);
  else
    sort_items_within(positions, spare, count, packing.position_bits,
                      (tni_key_range){0, tni_pack(packing, range.greatest, 0)});
  tni_unpack_items(sequence, packing, positions, spare, count);
}

void tni_sort_positions(const tni_sequence *sequence, uint64_t *positions, uint64_t *spare,
                        int64_t count) {
  if (count < 2) return;
  tni_load_keys_at(spare, sequence, positions, count);
  sort_loaded(sequence, positions, spare, count);
}

void tni_sort_sequence(const tni_sequence *sequence, uint64_t *order, uint64_t *spare) {
  for (int64_t i = 0; i < sequence->length; i++)
    order[i] = (uint64_t)i;
  tni_load_keys(spare, sequence, 0, sequence->length);
  sort_loaded(sequence, order, spare, sequence->length);
}
