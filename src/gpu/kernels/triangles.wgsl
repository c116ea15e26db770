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
