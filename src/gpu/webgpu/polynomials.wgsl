// Written by tools/fit_polynomials.py.

// exp(r) = 1 + r + r^2 P(r), for |r| <= log(2) / 2.
fn exp_polynomial(x: real) -> real {
  var p = 1.38645549e-03;
  p = 1.66665435e-01 + x * (4.16675024e-02 + x * (8.36653914e-03 + x * p));
  p = 4.99999970e-01 + x * p;
  return p;
}

// 2^r = 1 + r P(r), for |r| <= 1/2.
fn exp2_polynomial(x: real) -> real {
  var p = 1.52413151e-04;
  p = 5.55035882e-02 + x * (9.61883366e-03 + x * (1.33913034e-03 + x * p));
  p = 6.93147182e-01 + x * (2.40226448e-01 + x * p);
  return p;
}

// log(1 + f) = f + f^2 P(f), for sqrt(1/2) <= 1 + f <= sqrt(2).
fn log_polynomial(x: real) -> real {
  var p = -7.62251243e-02;
  p = 1.41812205e-01 + x * (-1.32447720e-01 + x * (1.29084915e-01 + x * p));
  p = -2.50016004e-01 + x * (2.00020000e-01 + x * (-1.66087583e-01 + x * p));
  p = -4.99999881e-01 + x * (3.33333254e-01 + x * p);
  return p;
}

// tanh(a) = a + a^3 P(a^2), for |a| <= 0.625.
fn tanh_polynomial(x: real) -> real {
  var p = -5.70009183e-03;
  p = 1.33314162e-01 + x * (-5.37379384e-02 + x * (2.06341185e-02 + x * p));
  p = -3.33332807e-01 + x * p;
  return p;
}

// sinh(a) = a + a^3 P(a^2), for |a| <= 1.125.
fn sinh_polynomial(x: real) -> real {
  var p = 2.84465773e-06;
  p = 1.66666657e-01 + x * (8.33339058e-03 + x * (1.98301568e-04 + x * p));
  return p;
}

// erf(a) = a + a P(a^2), for |a| <= 1.
fn erf_near_polynomial(x: real) -> real {
  var p = 7.84617296e-05;
  p = -2.68536918e-02 + x * (5.18807443e-03 + x * (-8.00788926e-04 + x * p));
  p = 1.28379166e-01 + x * (-3.76126260e-01 + x * (1.12835832e-01 + x * p));
  return p;
}

// erf(1 + t) = 1 - 2^P(t), for 0 <= t <= 3.
fn erf_far_polynomial(x: real) -> real {
  var p = 2.39445435e-04;
  p = -5.98029047e-02 + x * (1.41428262e-02 + x * (-2.53417413e-03 + x * p));
  p = -2.66841674e+00 + x * (-3.80722284e+00 + x * (-1.21637940e+00 + x * p));
  return p;
}

// sin(a) = a + a^3 P(a^2), for |a| <= 0.79.
fn sin_polynomial(x: real) -> real {
  var p = 2.79962433e-06;
  p = -1.66666672e-01 + x * (8.33337195e-03 + x * (-1.98498645e-04 + x * p));
  return p;
}

// cos(a) = 1 - a^2 / 2 + a^4 P(a^2), for |a| <= 0.79.
fn cos_polynomial(x: real) -> real {
  var p = 2.44317998e-05;
  p = 4.16666456e-02 + x * (-1.38873071e-03 + x * p);
  return p;
}

// density(a) / ndtr(-a) = sqrt(2 / pi) + a - a P(a) / Q(a), for a >= 0.
fn hazard_top_polynomial(x: real) -> real {
  var p = 2.04970851e-03;
  p = 2.88013190e-01 + x * (1.08088158e-01 + x * (2.17939112e-02 + x * p));
  p = 3.63380224e-01 + x * p;
  return p;
}

// That Q.
fn hazard_bottom_polynomial(x: real) -> real {
  var p = 2.56892666e-03;
  p = 5.72557092e-01 + x * (1.73724800e-01 + x * (3.05345729e-02 + x * p));
  p = 1.00000000e+00 + x * (1.09257519e+00 + x * p);
  return p;
}

// (erfinv(y) / y)^2 = pi / 4 + w (pi^2 / 24 + w P(w) / Q(w)), for w = -log(1 - y^2) <= 7.
fn erfinv_top_polynomial(x: real) -> real {
  var p = 6.44484999e-07;
  p = 3.12082120e-03 + x * (1.04605674e-03 + x * (2.41425751e-05 + x * p));
  p = 7.43010193e-02 + x * p;
  return p;
}

// That Q.
fn erfinv_bottom_polynomial(x: real) -> real {
  var p = 1.04058076e-04;
  p = 2.55776197e-02 + x * (2.95023732e-02 + x * (6.57573750e-04 + x * p));
  p = 1.00000000e+00 + x * p;
  return p;
}

// asin(t) = t P(t^2), for |t| <= 0.5.
fn asin_polynomial(x: real) -> real {
  var p = 3.7885513189559107e-02;
  p = 3.1900792980070002e-02 + x * (1.4139539838444995e-02 + x * p);
  p = 7.5006041006548022e-02 + x * (4.4503087445680822e-02 + x * p);
  p = 1.0000000002546445e+00 + x * (1.6666656944486430e-01 + x * p);
  return p;
}

// atan(t) = t P(t^2), for |t| <= 1.
fn atan_polynomial(x: real) -> real {
  var p = -1.7538762937373471e-03;
  p = -3.0804120945841222e-02 + x * (1.0726695681214567e-02 + x * p);
  p = -8.3772863069039791e-02 + x * (5.7551611972725056e-02 + x * p);
  p = -1.4261931203003081e-01 + x * (1.0942020632892700e-01 + x * p);
  p = -3.3333283633124966e-01 + x * (1.9998265859328421e-01 + x * p);
  p = 9.9999999762961622e-01 + x * p;
  return p;
}
