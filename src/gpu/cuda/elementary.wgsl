// These call CUDA's own functions, which are overloaded for f32 and f64.

fn real_div(a: real, b: real) -> real { return a / b; }
fn real_fma(a: real, b: real, c: real) -> real { return fma(a, b, c); }
fn real_pow(a: real, b: real) -> real { return pow(a, b); }
fn real_fmod(a: real, b: real) -> real { return fmod(a, b); }
fn real_nextafter(a: real, b: real) -> real { return nextafter(a, b); }
fn real_hypot(a: real, b: real) -> real { return hypot(a, b); }
fn real_atan2(a: real, b: real) -> real { return atan2(a, b); }
fn real_sqrt(x: real) -> real { return sqrt(x); }
fn real_exp(x: real) -> real { return exp(x); }
fn real_exp2(x: real) -> real { return exp2(x); }
fn real_expm1(x: real) -> real { return expm1(x); }
fn real_log(x: real) -> real { return log(x); }
fn real_log2(x: real) -> real { return log2(x); }
fn real_log10(x: real) -> real { return log10(x); }
fn real_log1p(x: real) -> real { return log1p(x); }
fn real_floor(x: real) -> real { return floor(x); }
fn real_ceil(x: real) -> real { return ceil(x); }
fn real_trunc(x: real) -> real { return trunc(x); }
fn real_rint(x: real) -> real { return rint(x); }
fn real_sin(x: real) -> real { return sin(x); }
fn real_cos(x: real) -> real { return cos(x); }
fn real_tan(x: real) -> real { return tan(x); }
fn real_sinpi(x: real) -> real { return sinpi(x); }
fn real_asin(x: real) -> real { return asin(x); }
fn real_acos(x: real) -> real { return acos(x); }
fn real_atan(x: real) -> real { return atan(x); }
fn real_sinh(x: real) -> real { return sinh(x); }
fn real_cosh(x: real) -> real { return cosh(x); }
fn real_tanh(x: real) -> real { return tanh(x); }
fn real_asinh(x: real) -> real { return asinh(x); }
fn real_acosh(x: real) -> real { return acosh(x); }
fn real_atanh(x: real) -> real { return atanh(x); }
fn real_erf(x: real) -> real { return erf(x); }
fn real_erfc(x: real) -> real { return erfc(x); }
fn real_erfcx(x: real) -> real { return erfcx(x); }
fn real_erfinv(x: real) -> real { return erfinv(x); }
fn real_lgamma(x: real) -> real { return lgamma(x); }
fn real_ndtr(x: real) -> real { return normcdf(x); }
fn real_quick_ndtr(x: real) -> real { return normcdf(x); }
fn real_ndtri(p: real) -> real { return normcdfinv(p); }

fn real_scalb(x: real, n: real) -> real {
  if (!real_is_finite(n)) { return x * exp2(n); }
  return scalbn(x, i32(clamp(n, -4096.0, 4096.0)));
}

// What library/ builds the other functions from. webgpu/ says what each is.
fn exponent_of(x: real) -> i32 { return ilogb(x); }
fn times_power_of_two(x: real, n: i32) -> real { return scalbn(x, n); }
fn exp_near_zero(r: real) -> real { return exp(r); }
fn rounded_product(a: real, b: real) -> real { return a * b; } // see --fmad in compiler.c
fn product_error(a: real, b: real) -> real { return fma(a, b, -(a * b)); }
