// The primitives of lang/primitives.def that are plain in every dialect.

fn real_add(a: real, b: real) -> real { return a + b; }
fn real_sub(a: real, b: real) -> real { return a - b; }
fn real_mul(a: real, b: real) -> real { return a * b; }
fn real_ne(a: real, b: real) -> bool { return !real_eq(a, b); }
fn real_maximum(a: real, b: real) -> real { return select(b, a, real_is_nan(a) | real_lt(b, a)); }
fn real_minimum(a: real, b: real) -> real { return select(b, a, real_is_nan(a) | real_lt(a, b)); }

fn is_whole_number(x: real) -> bool { return real_eq(x, real_trunc(x)); }
fn is_odd_number(x: real) -> bool { return is_whole_number(x) && !is_whole_number(0.5 * x); }

// Integers wrap, which C++ promises only of unsigned ones.
fn whole_add(a: whole, b: whole) -> whole { return whole(natural(a) + natural(b)); }
fn whole_sub(a: whole, b: whole) -> whole { return whole(natural(a) - natural(b)); }
fn whole_mul(a: whole, b: whole) -> whole { return whole(natural(a) * natural(b)); }
fn whole_multiply_add(a: whole, b: whole, c: whole) -> whole {
  return whole_add(whole_mul(a, b), c);
}
fn whole_neg(a: whole) -> whole { return whole_sub(0, a); }
fn whole_abs(a: whole) -> whole { return select(a, whole_neg(a), a < 0); }
fn whole_eq(a: whole, b: whole) -> bool { return a == b; }
fn whole_ne(a: whole, b: whole) -> bool { return a != b; }
fn whole_lt(a: whole, b: whole) -> bool { return a < b; }
fn whole_le(a: whole, b: whole) -> bool { return a <= b; }
fn whole_is_nan(a: whole) -> bool { return false; }
fn whole_maximum(a: whole, b: whole) -> whole { return max(a, b); }
fn whole_minimum(a: whole, b: whole) -> whole { return min(a, b); }
fn whole_bit_and(a: whole, b: whole) -> whole { return a & b; }
fn whole_bit_or(a: whole, b: whole) -> whole { return a | b; }
fn whole_bit_xor(a: whole, b: whole) -> whole { return a ^ b; }
fn whole_bit_not(a: whole) -> whole { return ~a; }

fn whole_quotient(a: whole, b: whole) -> whole {
  if (b == 0 || b == -1) { return whole_mul(a, b); }
  return a / b;
}

fn whole_residue(a: whole, b: whole) -> whole {
  return whole_sub(a, whole_mul(whole_quotient(a, b), b));
}

fn whole_shift_left(a: whole, b: whole) -> whole {
  if (b < 0 || b >= WHOLE_BITS) { return 0; }
  return whole(natural(a) << u32(b));
}

fn whole_shift_right(a: whole, b: whole) -> whole {
  return a >> u32(select(b, whole(WHOLE_BITS - 1), b < 0 || b >= WHOLE_BITS));
}

fn whole_pow(a: whole, b: whole) -> whole {
  if (b < 0 && a != 1 && a != -1) { return 0; }
  var power = whole(1);
  var square = a;
  for (var rest = natural(select(b, b & 1, b < 0)); rest != 0; rest >>= 1u) {
    if ((rest & 1) != 0) { power = whole_mul(power, square); }
    square = whole_mul(square, square);
  }
  return power;
}

fn whole_gcd(a: whole, b: whole) -> whole {
  var x = natural(whole_abs(a));
  var y = natural(whole_abs(b));
  while (y != 0) {
    let rest = x % y;
    x = y;
    y = rest;
  }
  return whole(x);
}

// `i` over the divisor that gpu/plan.c found `reciprocal` for.
fn times_reciprocal(i: i32, reciprocal: u64) -> i32 {
  return i32((u64(u32(i)) * u64(u32(reciprocal))) >> u32(reciprocal >> 32u));
}

// The upper 64 bits of a product.
fn high_product(a: u64, b: u64) -> u64 {
  let inner = (a >> 32u) * u64(u32(b)) + ((u64(u32(a)) * u64(u32(b))) >> 32u);
  let outer = u64(u32(a)) * (b >> 32u) + u64(u32(inner));
  return (a >> 32u) * (b >> 32u) + (inner >> 32u) + (outer >> 32u);
}
