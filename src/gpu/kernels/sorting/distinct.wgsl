fn put_back_rank(item: index) {
  store_ranks(over_rows(item) * given.rows + load_order(item), load_starts(item));
}

fn join_ranks(item: index) {
  let at = item + over_rows(item) * given.rows;
  var joined = load_ranks(at) << 32u;
  if (at + given.rows < given.rank_count) { joined += load_ranks(at + given.rows); }
  store_joined(item, joined);
}

fn flag_change(item: index) {
  let bits = load_matrix(item);
  var differs = item < given.columns || is_nan_bits(bits);
  if (!differs) { differs = key_of(bits) != key_of(load_matrix(item - given.columns)); }
  store_flags(item, differs);
}

// The scan that numbers the groups.
alias field = i64;
alias total = array<field, FIELDS>;
fn element(i: index, along: index) -> total { return total(load_flags(i)); }
fn combine(earlier: total, later: total) -> total { return total(earlier[0] + later[0]); }
fn keep(i: index, along: index, running: total) { store_numbers(i, running[0] - 1); }

// For rows that keep their places, and for labels that are not wanted.
fn load_order(i: index) -> index { return i; }
fn store_labels(i: index, x: index) {}

fn describe_row(item: index) {
  let number = load_numbers(item);
  let row = load_order(item);
  store_labels(row, number);
  if (load_flags(item)) {
    store_firsts(number, row);
    store_begins(number, item);
  }
  if (item == given.rows - 1) { store_begins(number + 1, given.rows); }
}

fn measure_group(item: index) {
  store_sizes(item, load_begins(item + 1) - load_begins(item));
}
