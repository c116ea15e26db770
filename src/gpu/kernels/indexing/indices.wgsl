fn check(item: index) {
  let named = load_indices(item);
  if (named < given.least || named >= given.size) { store_fault(0, 0); }
}

// A GPU may cast NaN to 0, which is in range.
fn check_float(item: index) {
  if (real_is_finite(load_floats(item))) { check(item); } else { store_fault(0, 0); }
}

// Adds the position on one more axis to those on the axes before it.
fn combine(item: index) {
  let named = load_indices(item);
  var position = named + select(index(0), given.size, named < 0);
  if (given.is_first == 0u) { position += load_combined(item) * given.size; }
  store_combined(item, position);
}
