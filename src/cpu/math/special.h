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

/* The regularised incomplete gamma functions, and the first one's derivative in x. NaN if either
 * argument is negative, or if both are zero or both infinite. */
double tni_igamma(double a, double x);
double tni_igammac(double a, double x);
double tni_gamma_density(double a, double x);

/* x^a exp(-x) / gamma(a + 1), for finite a >= 0 and x > 0. */
double tni_poisson_term(double a, double x);

/* Near a zero of j or y, the error is only small beside the size of the neighbouring peaks. */
double tni_j0(double x);
double tni_j1(double x);
double tni_y0(double x);
double tni_y1(double x);
double tni_k0(double x);
double tni_k0e(double x);
double tni_k1(double x);
double tni_k1e(double x);
double tni_i0(double x);
double tni_i0e(double x);
double tni_i1(double x);
double tni_i1e(double x);

#endif
