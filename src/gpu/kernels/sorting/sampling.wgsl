fn check_peak(row: index) {
  let is_refused = !real_is_finite(load_peaks(row));
  store_refused(row, is_refused);
  if (is_refused) { store_fault(0, 0); }
}

fn is_kept(i: index, logit: real) -> bool {
  let row = over_tokens(i);
  let worst = load_worst_logits(row);
  return real_lt(worst, logit) ||
         (real_eq(worst, logit) && i - row * given.tokens <= load_worst_tokens(row));
}

fn flag_dropped(item: index) {
  store_dropped(item, !is_kept(item, load_logits(item)));
}

// The scan that sums the weights.
alias field = i64;
alias total = array<field, FIELDS>;
fn combine(earlier: total, later: total) -> total { return total(earlier[0] + later[0]); }
fn keep(i: index, along: index, running: total) { store_sums(i, running[0]); }

fn element(i: index, along: index) -> total {
  let logit = load_logits(i);
  if (!is_kept(i, logit)) { return total(i64(0)); }
  let weight = real_exp((logit - load_peaks(over_tokens(i))) * given.rate);
  return total(i64(weight * given.peak_weight));
}

// The weight of a whole row times `share` over 2^63, rounded down. Both are under 2^63.
fn share_of_row(row: index, share: u64) -> i64 {
  let sum = u64(load_sums((row + 1) * given.tokens - 1)) << 1u;
  let low = u64(u32(sum)) * u64(u32(share));
  let one = (sum >> 32u) * u64(u32(share)) + (low >> 32u);
  let other = u64(u32(sum)) * (share >> 32u) + u64(u32(one));
  return i64((sum >> 32u) * (share >> 32u) + (one >> 32u) + (other >> 32u));
}

fn place_reaching(row: index, wanted: i64) -> index {
  var low = index(0);
  var high = given.tokens - 1;
  while (low < high) {
    let middle = (low + high) >> 1u;
    let falls_short = load_sums(row * given.tokens + middle) < wanted;
    if (falls_short) { low = middle + 1; } else { high = middle; }
  }
  return low;
}

// The share was rounded to 53 bits, so a tenth of ten equal weights needs that much slack.
fn end_nucleus(row: index) {
  let wanted = share_of_row(row, u64(given.share));
  store_places(row, place_reaching(row, wanted - (wanted >> 52u)));
}

// With the fraction that cpu/kernels/fractions.h gives the row.
fn draw_token(row: index) {
  let block = philox_block(u64(given.seed), u64(given.first_block) + u64(row), 0lu);
  let share = ((philox_pair(block, 0u) >> 12u) << 11u) | (1lu << 10u);
  store_places(row, place_reaching(row, share_of_row(row, share) + 1));
}
