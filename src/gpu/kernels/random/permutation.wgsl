// `last` has the last step whose place each position is, and `earlier` the step before each with
// the same place. Both have -1 for none.

fn draw_places(item: index) {
  let pair = philox_pair(drawn_block(item >> 1u, 0lu), u32(item & 1));
  store_places(item, index(integer_below(u64(item + 1), pair, item)));
  store_last(item, -1);
}

// The step at `rank` in the sorted order, if that has `place`.
fn step_with_place(rank: index, place: index) -> index {
  if (rank < 0 || rank >= given.items) { return -1; }
  let found = load_steps(rank);
  return select(index(-1), found, load_places(found) == place);
}

fn link_steps(item: index) {
  let own = load_steps(item);
  let place = load_places(own);
  store_earlier(own, step_with_place(item - 1, place));
  if (step_with_place(item + 1, place) < 0) { store_last(place, own); }
}

// A position that was no step's place holds what its own step moved there. The way back halves the
// position at each turn, on average.
fn trace_back(item: index) {
  var found = load_last(item);
  for (var at = item; found < 0; at = load_places(at)) { found = load_earlier(at); }
  store_output(item, found);
}
