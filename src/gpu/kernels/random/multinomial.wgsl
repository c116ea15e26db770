// The items of the first two are runs, those of `aim` and `descend` draws, and the rest's weights.

fn start_of_run(item: index) -> index {
  let row = over_runs(item);
  return row * given.length + (item - row * given.runs) * FAN;
}

fn end_of_run(item: index) -> index {
  return min(start_of_run(item) + FAN, (over_runs(item) + 1) * given.length);
}

fn peak_of_run(item: index) {
  let end = end_of_run(item);
  var peak = 0.0;
  for (var at = start_of_run(item); at < end; at++) {
    peak = real_maximum(peak, real_abs(load_level(at)));
  }
  store_above(item, peak);
}

fn sum_run(item: index) {
  let end = end_of_run(item);
  var sum = 0li;
  for (var at = start_of_run(item); at < end; at++) { sum += load_level(at); }
  store_above(item, sum);
}

fn check_weight(item: index) {
  let weight = load_weights(item);
  let is_valid = real_le(0.0, weight) && real_is_finite(weight);
  if (!is_valid || real_eq(load_peaks(over_categories(item)), 0.0)) { store_fault(0, i64(item)); }
}

// The weight, in a row that is scaled so that its peak is from 2^bits up to twice that.
fn scaled_weight(item: index, bits: i32) -> real {
  let peak = load_peaks(over_categories(item));
  return times_power_of_two(load_weights(item), bits - exponent_of(peak));
}

fn share_out(item: index) { store_shares(item, i64(scaled_weight(item, i32(given.bits)))); }

fn aim(item: index) {
  let fraction = (philox_pair(drawn_block(item, 0lu), 0u) & 0xFFFFFFFFFFFFF000lu) | 0x800lu;
  store_chosen(item, 0);
  store_left(item, i64(high_product(fraction, u64(load_level(over_samples(item))))));
}

// The target is less than the sum of the run, so the walk ends within it.
fn descend(item: index) {
  let row_start = over_samples(item) * given.length;
  var at = load_chosen(item) * FAN;
  var left = load_left(item);
  for (var share = load_level(row_start + at); share <= left; share = load_level(row_start + at)) {
    left -= share;
    at++;
  }
  store_chosen(item, at);
  store_left(item, left);
}

// The inverse of an exponential time. A category without weight comes after all others.
fn draw_key(item: index) {
  let pair = philox_pair(drawn_block(item, 0lu), 0u);
  let fraction = open_fraction(pair);
  let wait = -select(real_log(open_fraction(~pair)), real_log1p(-fraction), fraction < 0.5);
  let key = real_div(scaled_weight(item, 60), wait);
  store_keys(item, select(-fraction, key, real_lt(0.0, load_weights(item))));
}
