#include "cpu/kernels/sampling/field.h"

#include <math.h>

#include "cpu/kernels/lines.h"

static double weight_at(const tni_field *field, int64_t place) {
  return tni_real_at(field->weights, field->logits.dtype, place);
}

/* `from` has the dtype of the weights, and may be them. */
static void set_weight(const tni_field *field, int64_t place, const void *from, uint64_t at) {
  if (field->logits.dtype == TN_FLOAT64)
    ((double *)field->weights)[place] = ((const double *)from)[at];
  else
    ((float *)field->weights)[place] = ((const float *)from)[at];
}

tni_field tni_field_from(const tni_sampling_loops *loops, tni_sequence logits, double floor,
                         uint64_t *scratch) {
  int64_t length = logits.length;
  tni_field field = {loops,
                     logits,
                     .count = length,
                     .is_whole = floor == -INFINITY,
                     .positions = scratch,
                     .weights = scratch + length,
                     .keys = scratch + 2 * length,
                     .spare = scratch + 3 * length};
  if (!field.is_whole) field.count = loops->sift(scratch, logits.elements, length, floor);
  return field;
}

void tni_weigh_field(tni_field *field, double peak, double temperature) {
  for (int64_t place = 0; !field->is_whole && place < field->count; place++)
    set_weight(field, place, field->logits.elements, field->positions[place]);
  field->loops->weigh(field->weights, field->is_whole ? field->logits.elements : field->weights,
                      field->count, peak, temperature);
}

/* Keeps the ascending `places` that `spare` lists. */
static void keep_listed(tni_field *field, int64_t count) {
  for (int64_t kept = 0; kept < count; kept++) {
    field->positions[kept] = (uint64_t)tni_token_in(field, (int64_t)field->spare[kept]);
    set_weight(field, kept, field->weights, field->spare[kept]);
  }
  field->count = count;
  field->is_whole = false;
}

/* The place of the token with which the weights, from the best down, reach `wanted`. Each round
 * deals the weights into buckets by key, and goes on with the bucket in which that happens. */
static int64_t find_last_kept(const tni_field *field, double wanted) {
  enum { BITS = 8 };
  uint64_t *places = field->spare;
  const uint64_t *keys = field->keys;
  int64_t count = field->count;
  for (int64_t i = 0; i < count; i++)
    places[i] = (uint64_t)i;
  for (tni_key_range range = tni_range_of(keys, count); range.least < range.greatest;) {
    int excess = tni_bit_width(range.greatest - range.least) - BITS,
        shift = excess > 0 ? excess : 0;
    uint64_t least = range.least, last = (range.greatest - least) >> shift, chosen = 0;
    double buckets[1 << BITS] = {0};
    for (int64_t i = 0; i < count; i++)
      buckets[(keys[places[i]] - least) >> shift] += weight_at(field, (int64_t)places[i]);
    while (chosen < last && buckets[chosen] < wanted)
      wanted -= buckets[chosen++];
    int64_t left = 0;
    range = (tni_key_range){UINT64_MAX, 0};
    for (int64_t i = 0; i < count; i++) {
      uint64_t key = keys[places[i]];
      if ((key - least) >> shift != chosen) continue;
      range = tni_join_ranges(range, (tni_key_range){key, key});
      places[left++] = places[i];
    }
    count = left;
  }
  double ties = ceil(wanted / weight_at(field, (int64_t)places[0]));
  return (int64_t)places[ties >= (double)count ? count - 1 : ties > 1 ? (int64_t)ties - 1 : 0];
}

void tni_keep_nucleus(tni_field *field, double top_p) {
  double total = field->loops->sum(field->weights, field->count);
  /* However many there are, lighter tokens than this add up to less than what is to be dropped. The
   * best has the weight 1, and the margin is for rounding. */
  double light = 0.999 * (1 - top_p) * total / (double)field->count;
  keep_listed(field, field->loops->sift(field->spare, field->weights, field->count, light));
  if (field->count <= 1) return;
  tni_load_keys_at(field->keys, &field->logits, field->positions, field->count);
  int64_t last = find_last_kept(field, top_p * total), kept = 0;
  uint64_t last_key = field->keys[last];
  for (int64_t place = 0; place < field->count; place++) {
    field->spare[kept] = (uint64_t)place;
    kept += field->keys[place] < last_key + (place <= last);
  }
  keep_listed(field, kept);
}

/* Where rounding leaves some of the target over, the last token with any weight takes it. */
int64_t tni_token_at_fraction(const tni_field *field, double fraction) {
  enum { RUN = 256 };
  int64_t runs = tni_parts_covering(field->count, RUN), start = 0, chosen = 0;
  int64_t bytes = tni_element_bytes(field->logits.dtype);
  double *sums = (double *)field->keys, total = 0;
  for (int64_t run = 0; run < runs; run++)
    total += sums[run] = field->loops->sum((char *)field->weights + run * RUN * bytes,
                                           tni_part_size(field->count, run * RUN, RUN));
  double target = fraction * total, within = 0;
  for (int64_t run = 0; run < runs && target >= 0; target -= sums[run++])
    if (sums[run] > 0) {
      start = run * RUN;
      within = target;
    }
  int64_t end = start + tni_part_size(field->count, start, RUN);
  for (int64_t place = start; place < end && within >= 0; within -= weight_at(field, place++))
    if (weight_at(field, place) > 0) chosen = place;
  return tni_token_in(field, chosen);
}
