/* The INTEGER primitives on b8, for scalar.h. Each but bit_not gives the integer result, made 0 or
 * 1 as a cast to bool would. */
#ifndef TENON_CPU_MATH_BOOLEAN_H
#define TENON_CPU_MATH_BOOLEAN_H

static inline b8 b8_add(b8 a, b8 b) {
  return a | b;
}

static inline b8 b8_sub(b8 a, b8 b) {
  return a ^ b;
}

static inline b8 b8_mul(b8 a, b8 b) {
  return a & b;
}

static inline b8 b8_maximum(b8 a, b8 b) {
  return a | b;
}

static inline b8 b8_minimum(b8 a, b8 b) {
  return a & b;
}

static inline b8 b8_pow(b8 a, b8 b) {
  return a | (b ^ 1);
}

static inline b8 b8_bit_and(b8 a, b8 b) {
  return a & b;
}

static inline b8 b8_bit_or(b8 a, b8 b) {
  return a | b;
}

static inline b8 b8_bit_xor(b8 a, b8 b) {
  return a ^ b;
}

static inline b8 b8_shift_left(b8 a, b8 b) {
  return a << b != 0;
}

static inline b8 b8_shift_right(b8 a, b8 b) {
  return a & (b ^ 1);
}

static inline b8 b8_gcd(b8 a, b8 b) {
  return a | b;
}

static inline b8 b8_neg(b8 a) {
  return a;
}

static inline b8 b8_abs(b8 a) {
  return a;
}

static inline b8 b8_bit_not(b8 a) {
  return a ^ 1;
}

static inline bool b8_lt(b8 a, b8 b) {
  return a < b;
}

static inline bool b8_le(b8 a, b8 b) {
  return a <= b;
}

static inline b8 b8_quotient(b8 a, b8 b, bool *fault) {
  return (b8)i32_quotient(a, b, fault);
}

static inline b8 b8_residue(b8 a, b8 b, bool *fault) {
  return (b8)i32_residue(a, b, fault);
}

#endif
