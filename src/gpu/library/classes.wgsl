// The targets of a loss over classes.

// -1 for a sample that does not count.
fn label_of(which: index) -> index {
  let label = load_targets(which);
  if (label == given.ignored || label < 0 || label >= i64(given.classes)) { return -1; }
  return index(label);
}

fn weight_of_label(label: index) -> real {
  if (label < 0) { return 0.0; }
  return load_weight(label);
}
