fn check(item: index) {
  let named = load_indices(item);
  if (named < given.least || named >= given.size) { store_fault(0, 0); }
}
