// A stretch of steps takes y to `total[0] + total[1] * 2^total[2] * y`. The product of its factors
// has an exponent of its own, since it may overflow or vanish where the solution does neither.
alias field = real;
alias total = array<field, FIELDS>;

fn stretch(sum: real, product: real, power: real) -> total {
  let size = real_abs(product);
  if (power == 0.0 && real_lt(0x1p-60, size) && real_lt(size, 0x1p60)) {
    return total(sum, product, 0.0);
  }
  if (real_eq(size, 0.0) || !real_is_finite(size)) { return total(sum, product, 0.0); }
  let shift = exponent_of(size) + 1;
  return total(sum, times_power_of_two(product, -shift), power + real(shift));
}

// The transposed system runs from the far end.
fn place_of(i: index, along: index) -> index {
  return select(i, i + (given.length - 1 - 2 * along) * given.inner, given.transposed != 0u);
}

fn element(i: index, along: index) -> total {
  let at = place_of(i, along);
  var factor = real(0.0);
  if (along > 0) { factor = load_factors(select(at, at + given.inner, given.transposed != 0u)); }
  return stretch(load_terms(at), factor, 0.0);
}

fn combine(earlier: total, later: total) -> total {
  var carried = later[1] * earlier[0];
  if (later[2] != 0.0) { carried = real_scalb(carried, later[2]); }
  return stretch(later[0] + carried, earlier[1] * later[1], earlier[2] + later[2]);
}

fn keep(i: index, along: index, running: total) {
  store_solution(place_of(i, along), running[0]);
}
