/* Real functions that libm lacks. They are thread-safe, take bounded time, and are accurate to
 * about 1e-14 relative, except near zeros at negative arguments. NaN gives NaN. */
#ifndef TENON_CPU_MATH_SPECIAL_H
#define TENON_CPU_MATH_SPECIAL_H

double tni_sinpi(double x);

/* x * 2^n, rounded once, for a whole or infinite n. */
double tni_scalb(double x, double n);

double tni_erfcx(double x);
double tni_erfinv(double y);
double tni_ndtr(double x);
double tni_ndtri(double p);
double tni_log_ndtr(double x);

double tni_lgamma(double x);

/* An infinity at either zero, and NaN at negative integers. */
double tni_digamma(double x);

/* NaN unless the order is a whole number, at least 0. */
double tni_polygamma(double order, double x);

/* The sum of (q + k)^-s over k = 0, 1, ...: infinite at s = 1 and where a term is; NaN for s < 1,
 * and for a negative q unless s is whole. */
double tni_zeta(double s, double q);

double tni_i0(double x);
double tni_i0e(double x);
double tni_i1(double x);
double tni_i1e(double x);

#endif
