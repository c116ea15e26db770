// A line is a set. A tally has its count, its mean less `origin`, and the sum of its squared
// deviations. The origin is one of its elements, so a large common part goes without rounding.

fn tally_of(share: Share, k: index, origin: real) -> Tally {
  let x = load_input(along(share, k));
  if (CENTRED) { return Tally(1.0, opaque(x - origin), 0.0); }
  return Tally(1.0, 0.0, x * x);
}

// As Chan, Golub and LeVeque join them.
fn joined_tallies(a: Tally, b: Tally) -> Tally {
  let count = a.first + b.first;
  if (!CENTRED) { return Tally(count, 0.0, a.third + b.third); }
  let gap = b.second - a.second;
  let shift = gap * (b.first / select(count, 1.0, count == 0.0));
  return Tally(count, a.second + shift, a.third + b.third + gap * (shift * a.first));
}

// The median of three, which is no lone outlier.
fn origin_of(share: Share) -> real {
  if (!CENTRED) { return 0.0; }
  let a = load_input(along(share, 0));
  let b = load_input(along(share, given.length >> 1u));
  let c = load_input(along(share, given.length - 1));
  return real_maximum(real_minimum(a, b), real_minimum(real_maximum(a, b), c));
}

fn normalise(group: index, lane: index) {
  let share = share_of_lane(group, lane);
  var origin: real;
  var residue: real;
  var variance: real;
  if (GIVEN) {
    origin = load_means(share.line);
    variance = load_variances(share.line);
  } else {
    origin = origin_of(share);
    let tally = tally_of_line(share, lane, origin);
    if (!CONCLUDES) { return; }
    residue = tally.second;
    variance = tally.third / real(given.length);
    if (share.leads) {
      store_means(share.line, origin + residue);
      store_variances(share.line, variance);
    }
  }
  let scale = real_div(1.0, real_sqrt(variance + given.eps));
  for (var k = share.begin; k < share.end; k += given.depth) {
    let at = along(share, k);
    let standard = (opaque(load_input(at) - origin) - residue) * scale;
    store_output(at, standard * load_weight(at) + load_bias(at));
  }
}
