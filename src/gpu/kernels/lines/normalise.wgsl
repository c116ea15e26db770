// A line is a set. A tally has its count, its mean less `origin`, and the sum of its squared
// deviations. The origin is one of its elements, so a large common part goes without rounding.
// It is a tally of the elements' halves, whose differences cannot overflow. A sum of squares that
// would is kept shrunk, and negated to say so.

fn shrunk(squares: real) -> real {
  return select(shrunk_square(squares), real_neg(squares), real_signbit(squares));
}

// The sums of squares `a` and `b`, and `count` times `x` times `y`, which agree in sign.
fn more_squares(a: real, b: real, x: real, y: real, count: real) -> real {
  let plain = a + b + x * (y * count);
  if (real_is_finite(plain) & !real_signbit(a) & !real_signbit(b)) { return plain; }
  return real_neg(shrunk(a) + shrunk(b) + opaque(x * SHRINK) * (opaque(y * SHRINK) * count));
}

fn tally_of(share: Share, k: index, origin: real) -> Tally {
  let x = 0.5 * load_input(along(share, k));
  if (CENTRED) { return Tally(1.0, opaque(x - origin), 0.0); }
  return Tally(1.0, 0.0, more_squares(0.0, 0.0, x, x, 1.0));
}

// As Chan, Golub and LeVeque join them.
fn joined_tallies(a: Tally, b: Tally) -> Tally {
  let count = a.first + b.first;
  if (!CENTRED) { return Tally(count, 0.0, more_squares(a.third, b.third, 0.0, 0.0, 0.0)); }
  let gap = b.second - a.second;
  let shift = gap * (b.first / select(count, 1.0, count == 0.0));
  return Tally(count, a.second + shift, more_squares(a.third, b.third, gap, shift, a.first));
}

// The median of three, which is no lone outlier.
fn origin_of(share: Share) -> real {
  if (!CENTRED) { return 0.0; }
  let a = load_input(along(share, 0));
  let b = load_input(along(share, given.length >> 1u));
  let c = load_input(along(share, given.length - 1));
  return real_maximum(real_minimum(a, b), real_minimum(real_maximum(a, b), c));
}

// The variance, which may overflow; and the same, shrunk.
fn variance_of(tally: Tally) -> real {
  let variance = 4.0 * opaque(real_abs(tally.third) / real(given.length));
  return select(variance, opaque(opaque(variance) * GROW) * GROW, real_signbit(tally.third));
}

fn shrunk_variance_of(tally: Tally) -> real {
  return 4.0 * opaque(shrunk(tally.third) / real(given.length));
}

// For the backward pass: the shrunk variances of the sets whose own overflowed. No other is read.
fn measure_vast(group: index, lane: index) {
  var share = share_of_lane(group, lane);
  if (real_is_finite(load_variances(share.line))) { share.end = 0; }
  let tally = tally_of_line(share, lane, opaque(0.5 * load_means(share.line)));
  if (CONCLUDES && share.leads) { store_shrunk_variances(share.line, shrunk_variance_of(tally)); }
}

fn normalise(group: index, lane: index) {
  let share = share_of_lane(group, lane);
  var origin: real;
  var residue: real;
  var variance: real;
  var shrinkage = 1.0;
  var eps = given.eps;
  if (GIVEN) {
    origin = load_means(share.line);
    variance = load_variances(share.line);
  } else {
    origin = origin_of(share);
    let half_origin = opaque(0.5 * origin);
    let tally = tally_of_line(share, lane, half_origin);
    if (!CONCLUDES) { return; }
    variance = variance_of(tally);
    if (share.leads) {
      store_means(share.line, 2.0 * opaque(half_origin + tally.second));
      store_variances(share.line, variance);
    }
    shrinkage = shrinkage_for(variance);
    origin = opaque(origin * shrinkage);
    residue = tally.second * opaque(2.0 * shrinkage);
    if (shrinkage != 1.0) {
      variance = shrunk_variance_of(tally);
      eps = shrunk_square(eps);
    }
  }
  let scale = real_div(1.0, real_sqrt(variance + eps));
  for (var k = share.begin; k < share.end; k += given.depth) {
    let at = along(share, k);
    let standard = (opaque(load_input(at) * shrinkage - origin) - residue) * scale;
    store_output(at, standard * load_weight(at) + load_bias(at));
  }
}
