fn check_bound(item: index) {
  let at = item - over_length(item) * given.length;
  var least = i64(0);
  var most = given.size;
  if (at > 0) { least = load_bounds(item - 1); }
  if (at == 0 && given.from_zero != 0u) { most = 0; }
  if (at == given.length - 1 && given.to_end != 0u) { least = given.size; }
  let bound = load_bounds(item);
  if (bound < least || bound > most) { store_fault(0, 0); }
}
