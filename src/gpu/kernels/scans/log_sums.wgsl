// The largest term so far, and the sum of the exponentials of the others as a share of its own.
alias field = real;
alias total = array<field, FIELDS>;

fn element(i: index, along: index) -> total {
  return total(load_terms(i), 0.0);
}

fn combine(earlier: total, later: total) -> total {
  let rises = real_lt(earlier[0], later[0]);
  let peak = real_maximum(earlier[0], later[0]);
  if (!real_is_finite(peak)) { return total(peak, 0.0); }
  let share = real_exp(select(later[0], earlier[0], rises) - peak);
  return total(peak, select(earlier[1], later[1], rises) +
                     share * (1.0 + select(later[1], earlier[1], rises)));
}

fn keep(i: index, along: index, running: total) {
  store_sums(i, running[0] + real_log1p(running[1]));
}
