// A point that is in no bin gets the place after the last.

fn locate_in_proportion(item: index) {
  let x = load_points(item);
  var place = given.bin_count;
  if (real_le(given.low, x) && real_le(x, given.high)) {
    let beyond = opaque(opaque(x * given.scale) - opaque(given.low * given.scale)) + given.lead;
    place = clamp(index(real_div(beyond * real(given.bin_count), given.span)), index(0), place - 1);
  }
  store_places(item, place);
}

// The earlier coordinates have put the point in one of so many `cells`.
fn locate_among_edges(item: index) {
  let x = load_points(item);
  var cell = i64(0);
  if (given.coordinate > 0) { cell = load_places(item); }
  var bin = index(0);
  for (var left = given.bin_count; left > 1; left -= left / 2) {
    if (real_le(load_edges(bin + left / 2), x)) { bin += left / 2; }
  }
  if (cell == i64(given.cells) ||
      !(real_le(load_edges(0), x) && real_le(x, load_edges(given.bin_count)))) {
    cell = i64(given.cells);
    bin = 0;
  }
  store_places(item, cell * i64(given.bin_count) + i64(bin));
}

fn count_below(bin: index) -> index {
  var low = index(0);
  var high = given.count;
  while (low < high) {
    let middle = (low + high) >> 1u;
    if (load_sorted(middle) < i64(bin)) { low = middle + 1; } else { high = middle; }
  }
  return low;
}

// A negative element is greater than any other.
fn find_greatest(item: index) {
  let negatives = count_below(0);
  store_greatest(0, load_sorted(select(given.count, negatives, negatives > 0) - 1));
}

fn count_bin(bin: index) {
  store_bins(bin, value(count_below(bin + 1) - count_below(bin)));
}

fn weigh_bin(bin: index) {
  let end = count_below(bin + 1);
  var sum = real(0.0);
  if (end > 0 && load_sorted(end - 1) == i64(bin)) { sum = load_sums(end - 1); }
  store_bins(bin, sum);
}

// The scan that sums the weights since a bin began, and tells whether one did.
alias field = real;
alias total = array<field, FIELDS>;
fn keep(i: index, along: index, running: total) { store_sums(i, running[0]); }

fn element(i: index, along: index) -> total {
  let begins = i == 0 || load_sorted(i - 1) != load_sorted(i);
  return total(load_weights(load_order(i)), real(select(0, 1, begins)));
}

fn combine(earlier: total, later: total) -> total {
  if (later[1] != 0.0) { return later; }
  return total(earlier[0] + later[0], earlier[1]);
}
