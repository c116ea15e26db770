/* The INTEGER primitives. scalar.h includes this for each signed type T, with the UNSIGNED type of
 * its size, in which arithmetic wraps. */
#define V(name) TNI_JOIN(T, name)
#define WIDTH (8 * sizeof(T))

static inline T V(add)(T a, T b) {
  return (T)((UNSIGNED)a + (UNSIGNED)b);
}

static inline T V(sub)(T a, T b) {
  return (T)((UNSIGNED)a - (UNSIGNED)b);
}

static inline T V(mul)(T a, T b) {
  return (T)((UNSIGNED)a * (UNSIGNED)b);
}

static inline T V(neg)(T a) {
  return V(sub)(0, a);
}

static inline bool V(lt)(T a, T b) {
  return a < b;
}

static inline bool V(le)(T a, T b) {
  return a <= b;
}

static inline T V(abs)(T a) {
  return a < 0 ? V(neg)(a) : a;
}

static inline T V(maximum)(T a, T b) {
  return a > b ? a : b;
}

static inline T V(minimum)(T a, T b) {
  return a < b ? a : b;
}

static inline T V(bit_and)(T a, T b) {
  return a & b;
}

static inline T V(bit_or)(T a, T b) {
  return a | b;
}

static inline T V(bit_xor)(T a, T b) {
  return a ^ b;
}

static inline T V(bit_not)(T a) {
  return ~a;
}

static inline T V(shift_left)(T a, T count) {
  return (UNSIGNED)count < WIDTH ? (T)((UNSIGNED)a << count) : 0;
}

static inline T V(shift_right)(T a, T count) {
  return a >> ((UNSIGNED)count < WIDTH ? count : (T)WIDTH - 1);
}

static inline T V(quotient)(T a, T b, bool *fault) {
  if (b == 0) {
    *fault = true;
    return 0;
  }
  return b == -1 ? V(neg)(a) : a / b;
}

static inline T V(residue)(T a, T b, bool *fault) {
  if (b == 0) {
    *fault = true;
    return 0;
  }
  return b == -1 ? 0 : a % b;
}

static inline T V(pow)(T base, T exponent) {
  if (exponent < 0 && base != 1 && base != -1) return 0;
  if (exponent < 0) return exponent & 1 ? base : 1;
  T power = 1;
  for (; exponent != 0; exponent >>= 1) {
    if (exponent & 1) power = V(mul)(power, base);
    base = V(mul)(base, base);
  }
  return power;
}

/* Stein's method, which needs no division. */
static inline T V(gcd)(T a, T b) {
  UNSIGNED divisor = (UNSIGNED)V(abs)(a), rest = (UNSIGNED)V(abs)(b);
  if (divisor == 0 || rest == 0) return (T)(divisor | rest);
  int twos = __builtin_ctzll(divisor | rest);
  divisor >>= __builtin_ctzll(divisor);
  rest >>= __builtin_ctzll(rest);
  while (rest != divisor) {
    int zeros = __builtin_ctzll(rest - divisor);
    UNSIGNED larger = rest > divisor ? rest : divisor;
    divisor = rest > divisor ? divisor : rest;
    rest = (larger - divisor) >> zeros;
  }
  return (T)(divisor << twos);
}

#undef V
#undef WIDTH
#undef T
#undef UNSIGNED
