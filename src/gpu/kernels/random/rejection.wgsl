// The methods and constants of cpu/kernels/rejection.c. An item owns a block in every stream, and
// takes their pairs in turn. In f32, a draw that is all but on a border may fall on its other side.

const SMALL_MEAN = 10.0;

// From here on, a deviation is far less than the gap to the next number.
const SHARP_MEAN = select(0x1p60, 0x1p120, REAL_BITS == 64);

struct Supply {
  item: index,
  taken: u32,
}

fn next_fraction(supply: ptr<function, Supply>) -> real {
  let taken = (*supply).taken;
  (*supply).taken = taken + 1u;
  let pair = philox_pair(drawn_block((*supply).item, u64(taken >> 1u)), taken);
  return real_minimum(open_fraction(pair), select(0x1.fffffep-1, 1.0, REAL_BITS == 64));
}

// The chance of k is that of k - 1 times `growth / k - decay`.
fn walk_up(supply: ptr<function, Supply>, at_zero: real, growth: real, decay: real,
           most: real) -> real {
  var k = 0.0;
  var chance = 0.0;
  var left = 1.0;
  while (left > chance) {
    left -= chance;
    k += 1.0;
    chance *= growth / k - decay;
    if (k > most || chance <= 0x1p-70) {
      k = 0.0;
      chance = at_zero;
      left = next_fraction(supply);
    }
  }
  return k;
}

// Hormann's hat. Its `centre`, and the `rest` that is proposed under it, count from the whole part
// of the mean, since their sums with that may not be numbers of the type.
struct Hat {
  a: real,
  b: real,
  centre: real,
  sure: real,
}

struct Proposal {
  rest: real,
  height: real,
  is_sure: bool,
}

fn propose(supply: ptr<function, Supply>, hat: Hat) -> Proposal {
  let fraction = next_fraction(supply);
  let v = next_fraction(supply);
  let margin = real_minimum(fraction, 1.0 - fraction);
  let spread = hat.a / margin;
  return Proposal(real_floor((2.0 * spread + hat.b) * (fraction - 0.5) + hat.centre),
                  real_div(v, real_div(spread, margin) + hat.b), margin >= 0.07 && v <= hat.sure);
}

// The chance of a count at a rate. Where they are too large for their `gap` to show, it is normal.
fn poisson_chance(count: real, rate: real, gap: real) -> real {
  if (rate >= select(0x1p23, 0x1p52, REAL_BITS == 64)) {
    return real_exp(-0.5 * gap * (gap / rate)) / real_sqrt(rate) * 0.3989422804014327;
  }
  let term = poisson_term(count, rate);
  return times_exp(term.factor, term.power);
}

fn draw_poisson(supply: ptr<function, Supply>, rate: real) -> real {
  if (real_lt(SHARP_MEAN, rate)) { return rate; }
  if (rate < SMALL_MEAN) { return walk_up(supply, real_exp(-rate), rate, 0.0, SHARP_MEAN); }
  let b = 0.931 + 2.53 * real_sqrt(rate);
  let inner = real_floor(rate);
  let part = opaque(rate - inner);
  let hat = Hat(-0.059 + 0.02483 * b, b, part + 0.43, 0.9277 - 3.6224 / (b - 2.0));
  var count = 0.0;
  for (var is_taken = false; !is_taken;) {
    let next = propose(supply, hat);
    count = inner + next.rest;
    let height = next.height * (1.1239 + 1.1328 / (b - 3.4));
    if (count < 0.0) { continue; }
    is_taken = next.is_sure || height < poisson_chance(count, rate, next.rest - part);
  }
  return count;
}

fn poisson(item: index) {
  var supply = Supply(item, 0u);
  store_output(item, draw_poisson(&supply, load_rates(item)));
}

// The chance of `rest` more successes than the whole part of the mean, times a constant.
fn binomial_weight(rest: real, trials: real, mean: real) -> real {
  let count = real_floor(mean) + rest;
  let gap = rest - opaque(mean - real_floor(mean));
  return poisson_chance(count, mean, gap) * poisson_chance(trials - count, trials - mean, -gap);
}

// For p <= 1/2.
fn draw_rare_successes(supply: ptr<function, Supply>, trials: real, p: real) -> real {
  let mean = opaque(trials * p);
  let odds = p / (1.0 - p);
  if (mean > SHARP_MEAN) { return mean; }
  if (mean < SMALL_MEAN) {
    return walk_up(supply, real_exp(trials * real_log1p(-p)), (trials + 1.0) * odds, odds, trials);
  }
  let deviation = real_sqrt(mean * (1.0 - p));
  let b = 1.15 + 2.53 * deviation;
  let inner = real_floor(mean);
  let part = opaque(mean - inner);
  let hat = Hat(-0.0873 + 0.0248 * b + 0.01 * p, b, part + 0.5, 0.92 - 4.2 / b);
  let top = (2.83 + 5.1 / b) * deviation * binomial_weight(real_floor(part + p), trials, mean);
  var count = 0.0;
  for (var is_taken = false; !is_taken;) {
    let next = propose(supply, hat);
    count = inner + next.rest;
    if (count < 0.0 || count > trials) { continue; }
    is_taken = next.is_sure || next.height * top < binomial_weight(next.rest, trials, mean);
  }
  return count;
}

fn binomial(item: index) {
  var supply = Supply(item, 0u);
  let trials = load_counts(item);
  let p = load_chances(item);
  let rare = draw_rare_successes(&supply, trials, real_minimum(p, 1.0 - p));
  store_output(item, select(trials - rare, rare, p <= 0.5));
}

// The logarithm of the chance that Marsaglia and Tsang's method takes d (1 + t)^3. For a small t
// its terms cancel, and its Taylor series has them cancelled.
fn gamma_acceptance(square: real, d: real, t: real) -> real {
  if (real_abs(t) >= select(0.1, 1e-3, REAL_BITS == 64)) {
    return 0.5 * square + d * (3.0 * real_log1p(t) - t * (3.0 + t * (3.0 + t)));
  }
  return square * t * t / 3.0 * (t * (0.2 + t * (t / 7.0 - 1.0 / 6.0)) - 0.25);
}

fn draw_gamma(supply: ptr<function, Supply>, shape: real) -> real {
  if (real_is_infinite(shape)) { return shape; }
  let d = shape + select(-1.0 / 3.0, 2.0 / 3.0, shape < 1.0);
  let c = 1.0 / (3.0 * real_sqrt(d));
  var t = 0.0;
  for (var is_taken = false; !is_taken;) {
    let radius = real_sqrt(-2.0 * real_log(next_fraction(supply)));
    let normal = radius * real_sinpi(0.5 - next_fraction(supply));
    let u = next_fraction(supply);
    t = c * normal;
    is_taken = t > -1.0 && real_log(u) < gamma_acceptance(normal * normal, d, t);
  }
  let drawn = d * ((1.0 + t) * (1.0 + t) * (1.0 + t));
  if (shape >= 1.0) { return drawn; }
  return drawn * real_pow(next_fraction(supply), real_div(1.0, real_abs(shape)));
}

fn standard_gamma(item: index) {
  var supply = Supply(item, 0u);
  store_output(item, real_maximum(draw_gamma(&supply, load_shapes(item)), given.least));
}
