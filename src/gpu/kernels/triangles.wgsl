fn is_kept(item: index) -> bool {
  let line = over_columns(item);
  let row = line - over_rows(line) * given.rows;
  return (item - line * given.columns - row >= given.edge) == (given.upper != 0u);
}

fn copy_kept(item: index) {
  if (is_kept(item)) { store_output(item, load_input(item)); } else { store_output(item, 0); }
}

fn clear_rest(item: index) {
  if (!is_kept(item)) { store_output(item, 0); }
}

// Of the first `rows` rows that keep any. From each to the next, the width grows or shrinks by one,
// and is then held to the matrix.
fn kept_in(rows: index) -> index {
  let least = select(given.first_width, given.first_width - rows + 1, given.upper != 0u);
  let low = clamp(least, index(0), given.columns);
  let high = clamp(least + rows, index(0), given.columns);
  let full_rows = max(least + rows, given.columns) - max(least, given.columns);
  return (high - low) * (low + high - 1) / 2 + full_rows * given.columns;
}

fn list_kept(item: index) {
  var row = index(0);
  for (var end = min(given.rows, item + 1); end - row > 1;) {
    let middle = row + (end - row) / 2;
    if (kept_in(middle) <= item) { row = middle; } else { end = middle; }
  }
  let origin = select(kept_in(row), kept_in(row + 1) - given.columns, given.upper != 0u);
  store_output(item, given.first_row + row);
  store_output(given.items + item, item - origin);
}
