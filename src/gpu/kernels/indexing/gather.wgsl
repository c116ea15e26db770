// The items are [outer, length, inner].

fn read_position(item: index, position: index) {
  let row = over_inner(item);
  let source = over_length(row) * given.size + position;
  store_plain(item, load_indexed(source * given.inner + (item - row * given.inner)));
}

fn read(item: index) {
  read_position(item, index(load_indices(item)));
}

fn check_and_read(item: index) {
  let named = load_indices(item);
  if (named < i64(given.least) || named >= i64(given.size)) {
    store_fault(0, 0);
    return;
  }
  read_position(item, index(named) + select(index(0), given.size, named < 0));
}
