// The factors of kernels/tiles.wgsl, for matrices in a batch of three axes.

alias Column = index;

struct Term {
  left: index,
  right: index,
}

fn start_in_batch(batch: index, outer: index, middle: index, inner: index) -> index {
  let line = over_inner_batch(batch);
  let plane = over_middle_batch(line);
  return plane * outer + (line - plane * given.middle_batch) * middle +
         (batch - line * given.inner_batch) * inner;
}

fn left_start(batch: index) -> index {
  return start_in_batch(batch, given.left_outer, given.left_middle, given.left_inner);
}

fn column_at(batch: index, column: index) -> Column {
  return start_in_batch(batch, given.right_outer, given.right_middle, given.right_inner) +
         column * given.right_column;
}

fn term_at(k: index) -> Term {
  return Term(k * given.left_term, k * given.right_term);
}

fn right_at(term: Term, column: Column) -> value {
  return load_right(column + term.right);
}
