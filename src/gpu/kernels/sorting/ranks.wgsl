// The median of a row with NaN is the first NaN, unless those are left out.
fn find_median(row: index) {
  let first = row * given.length;
  var numbers = index(0);
  var high = given.length;
  while (numbers < high) {
    let middle = (numbers + high) >> 1u;
    let is_nan = is_nan_bits(load_input(first + load_order(first + middle)));
    if (is_nan) { high = middle; } else { numbers = middle + 1; }
  }
  let takes_nan = numbers < given.length && given.skips_nan == 0u;
  store_indices(row, load_order(first + select((numbers - 1) / 2, numbers, takes_nan)));
}

// It looks back in steps that double, since most runs are short.
fn earlier_ties(item: index) -> index {
  let bits = load_sorted(item);
  if (is_nan_bits(bits)) { return 0; }
  let key = key_of(bits);
  var known = index(0);
  var most = item - over_length(item) * given.length;
  while (known < most) {
    let tried = min(2 * known + 1, (known + most + 1) >> 1u);
    if (key_of(load_sorted(item - tried)) == key) { known = tried; } else { most = tried - 1; }
  }
  return known;
}

fn count_earlier_ties(item: index) {
  store_runs(item, earlier_ties(item));
}

fn find_run_start(item: index) {
  store_runs(item, item - over_length(item) * given.length - earlier_ties(item));
}

fn check_fraction(item: index) {
  let share = load_fractions(item);
  let is_refused = !(real_le(0.0, share) && real_le(share, 1.0));
  store_refused(item, is_refused);
  if (is_refused) { store_fault(0, 0); }
}
