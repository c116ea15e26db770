// These call CUDA's own functions, which are overloaded for f32 and f64.

fn real_div(a: real, b: real) -> real { return a / b; }
fn real_fma(a: real, b: real, c: real) -> real { return fma(a, b, c); }
fn real_sqrt(x: real) -> real { return sqrt(x); }
fn real_exp(x: real) -> real { return exp(x); }
fn real_log(x: real) -> real { return log(x); }
fn real_log1p(x: real) -> real { return log1p(x); }
fn real_tanh(x: real) -> real { return tanh(x); }
fn real_sin(x: real) -> real { return sin(x); }
fn real_cos(x: real) -> real { return cos(x); }
fn real_pow(a: real, b: real) -> real { return pow(a, b); }
fn real_floor(x: real) -> real { return floor(x); }
fn real_ceil(x: real) -> real { return ceil(x); }
