// The least key so far, and the last place that has it.
alias field = i64;
alias total = array<field, FIELDS>;

fn element(i: index, along: index) -> total {
  return total(i64(key_of(load_input(i))), i64(along));
}

fn combine(earlier: total, later: total) -> total {
  if (natural(later[0]) <= natural(earlier[0])) { return later; }
  return earlier;
}

fn keep(i: index, along: index, running: total) {
  store_extremes(i, load_input(i - (along - index(running[1])) * given.inner));
  store_indices(i, index(running[1]));
}
