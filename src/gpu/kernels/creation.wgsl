fn eye(item: index) { store_output(item, item == over_columns(item) * (given.columns + 1)); }

fn count_integers(item: index) {
  store_output(item, whole_add(given.first, whole_mul(i64(item), given.step)));
}

// digits * 2^exponent. Sums and products round to 53 bits, as those of doubles do.
struct Double {
  digits: i64,
  exponent: i32,
}

fn bit_length(x: u64) -> i32 {
  let upper = u32(x >> 32u);
  return i32(select(64u - countLeadingZeros(upper), 32u - countLeadingZeros(u32(x)), upper == 0u));
}

// With just so many `bits`, unless it is zero or rounds up to a power of two. Ties go to even.
fn with_bits(x: Double, bits: i32) -> Double {
  let extra = bit_length(u64(abs(x.digits))) - bits;
  if (extra <= 0) { return Double(x.digits * (1li << u32(-extra)), x.exponent + extra); }
  let count = u32(extra);
  let nudge = (1li << (count - 1u)) - 1 + ((x.digits >> count) & 1);
  return Double((x.digits + nudge) >> count, x.exponent + extra);
}

// `x` over 2^count, for a count from 0 up. If inexact it is odd, so it still rounds rightly.
fn shifted_to_odd(x: i64, count: i32) -> i64 {
  let bits = u32(min(count, 62));
  return (x >> bits) | select(1li, 0li, (x & ((1li << bits) - 1)) == 0);
}

fn double_times(x: Double, count: i64) -> Double {
  let shift = 63 - bit_length(u64(abs(count)));
  let a = u64(abs(x.digits)) << 10u;
  let b = u64(abs(count)) << u32(shift);
  let size = i64(high_product(a, b)) | select(1li, 0li, a * b == 0lu);
  let digits = select(size, -size, (x.digits ^ count) < 0);
  return with_bits(Double(digits, x.exponent + 54 - shift), 53);
}

fn double_add(a: Double, b: Double) -> Double {
  if (a.digits == 0) { return b; }
  if (b.digits == 0) { return a; }
  let exponent = max(a.exponent, b.exponent);
  let sum = shifted_to_odd(a.digits * 128, exponent - a.exponent) +
            shifted_to_odd(b.digits * 128, exponent - b.exponent);
  return with_bits(Double(sum, exponent - 7), 53);
}

const REAL_DIGITS = select(24, 53, REAL_BITS == 64);
const LEAST_EXPONENT = select(-149, -1074, REAL_BITS == 64);

fn real_of(x: Double) -> real {
  let room = bit_length(u64(abs(x.digits))) + x.exponent - LEAST_EXPONENT;
  let rounded = with_bits(x, clamp(room, -2, REAL_DIGITS));
  return times_power_of_two(real(rounded.digits), rounded.exponent);
}

fn term_at(item: index) -> Double {
  var origin = Double(given.start_digits, given.start_exponent);
  var count = item;
  if (item >= given.early) {
    origin = Double(given.end_digits, given.end_exponent);
    count -= given.items - 1;
  }
  let step = Double(given.step_digits, given.step_exponent);
  return double_add(origin, double_times(step, i64(count)));
}

fn space_reals(item: index) { store_output(item, real_of(term_at(item))); }

fn space_integers(item: index) {
  let term = term_at(item);
  let size = (u64(abs(term.digits)) << u32(clamp(term.exponent, 0, 63))) >>
             u32(clamp(-term.exponent, 0, 63));
  store_output(item, i64(select(size, 0lu - size, term.digits < 0)));
}

fn twofold_of(x: Double) -> Twofold {
  let high = with_bits(x, REAL_DIGITS);
  let negated = with_bits(Double(-high.digits, high.exponent), 53);
  return Twofold(real_of(high), real_of(double_add(x, negated)));
}

// Unless the base and the exponent are both `real`s, this goes by the logarithm of the power.
fn space_powers(item: index) {
  let term = term_at(item);
  let exponent = twofold_of(term);
  if (given.is_special != 0u || (given.is_exact != 0u && real_eq(exponent.low, 0.0))) {
    store_output(item, real_pow(given.base, exponent.high));
    return;
  }
  let scaled = Double(term.digits, term.exponent + given.log_exponent);
  var power = times_exp(1.0, twofold_of(double_times(scaled, given.log_digits)));
  if (real_signbit(given.base)) {
    let is_real = is_whole_number(exponent.high) && is_whole_number(exponent.low);
    let is_odd = is_odd_number(exponent.high) != is_odd_number(exponent.low);
    power = select(not_a_number(), select(power, real_neg(power), is_odd), is_real);
  }
  store_output(item, power);
}
