// How fast a gamma variable x moves with its shape a, by the methods of cpu/kernels/gamma_slopes.c.
// Their terms cancel, so they are for f64 alone.

fn slope_by_series(a: real, x: real) -> real {
  var term = 1.0;
  var harmonic = 0.0;
  var sum = 1.0;
  var weighted = 0.0;
  for (var n = 1.0; term > VANISHING * sum; n += 1.0) {
    term *= x / (a + n);
    harmonic += 1.0 / (a + n);
    sum += term;
    weighted += term * harmonic;
  }
  return x / a * (weighted - (real_log(x) - real_digamma(a + 1.0)) * sum);
}

fn slope_by_fraction(a: real, x: real) -> real {
  let depth = 48.0;
  var d = x - a + (2.0 * depth + 1.0);
  var derivative = -1.0;
  for (var k = depth; k > 0.0; k -= 1.0) {
    let ratio = k / d;
    derivative = ratio * (1.0 + (k - a) * derivative / d) - 1.0;
    d = x - a + (2.0 * k - 1.0) - ratio * (k - a);
  }
  return x / d * (real_log(x) - real_digamma(a) - derivative / d);
}

fn slope_by_difference(a: real, x: real) -> real {
  let above = a + 1e-5 * real_sqrt(a);
  let below = a - 1e-5 * real_sqrt(a);
  let higher = incomplete_gamma(above, x, x >= a);
  let lower = incomplete_gamma(below, x, x >= a);
  let change = real_sqrt(higher) * real_sqrt(lower) * real_log(higher / lower) / (above - below);
  return select(change, -change, x < a) / real_gamma_density(a, x);
}

fn slope_at(a: real, x: real) -> real {
  if (a > 256.0) { return slope_by_difference(a, x); }
  if (x < a + 2.0 * real_sqrt(a) + 4.0) { return slope_by_series(a, x); }
  return slope_by_fraction(a, x);
}

fn find_slope(item: index) {
  let a = load_shapes(item);
  let x = load_values(item);
  var slope = 0.0;
  if (a > 1e9) {
    slope = 0.5 + 0.5 * x / a;
  } else if (a > 0.0) {
    slope = slope_at(a, x);
    slope = select(slope, 0.0, real_is_nan(slope));
  }
  store_slopes(item, slope);
}
