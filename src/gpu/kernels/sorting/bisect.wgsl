// For a search without one.
fn load_sorter(i: index) -> index { return 0; }

fn find_place(item: index) {
  let first = over_count(item) * given.length;
  let key = key_of(load_sought(item));
  var low = index(0);
  var high = given.length;
  while (low < high) {
    let middle = (low + high) >> 1u;
    let met = key_of(load_sorted(first + select(middle, load_sorter(first + middle), HAS_SORTER)));
    let is_passed = met < key || (met == key && given.right != 0u);
    if (is_passed) { low = middle + 1; } else { high = middle; }
  }
  store_places(item, low);
}
