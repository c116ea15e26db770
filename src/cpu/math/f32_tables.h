/* Written by tools/fit_polynomials.py. Coefficients run from the constant term up. */
#ifndef TENON_CPU_MATH_F32_TABLES_H
#define TENON_CPU_MATH_F32_TABLES_H

/* exp(r) = 1 + r + r^2 P(r), for |r| <= log(2) / 2. */
static const float f32_exp_terms[] = {4.99999970e-01f, 1.66665435e-01f, 4.16675024e-02f,
                                      8.36653914e-03f, 1.38645549e-03f};

/* 2^r = 1 + r P(r), for |r| <= 1/2. */
static const float f32_exp2_terms[] = {6.93147182e-01f, 2.40226448e-01f, 5.55035882e-02f,
                                       9.61883366e-03f, 1.33913034e-03f, 1.52413151e-04f};

/* log(1 + f) = f + f^2 P(f), for sqrt(1/2) <= 1 + f <= sqrt(2). */
static const float f32_log_terms[] = {-4.99999881e-01f, 3.33333254e-01f,  -2.50016004e-01f,
                                      2.00020000e-01f,  -1.66087583e-01f, 1.41812205e-01f,
                                      -1.32447720e-01f, 1.29084915e-01f,  -7.62251243e-02f};

/* tanh(a) = a + a^3 P(a^2), for |a| <= 0.625. */
static const float f32_tanh_terms[] = {-3.33332807e-01f, 1.33314162e-01f, -5.37379384e-02f,
                                       2.06341185e-02f, -5.70009183e-03f};

/* sinh(a) = a + a^3 P(a^2), for |a| <= 1.125. */
static const float f32_sinh_terms[] = {1.66666657e-01f, 8.33339058e-03f, 1.98301568e-04f,
                                       2.84465773e-06f};

/* erf(a) = a + a P(a^2), for |a| <= 1. */
static const float f32_erf_near_terms[] = {1.28379166e-01f,  -3.76126260e-01f, 1.12835832e-01f,
                                           -2.68536918e-02f, 5.18807443e-03f,  -8.00788926e-04f,
                                           7.84617296e-05f};

/* erf(1 + t) = 1 - 2^P(t), for 0 <= t <= 3. */
static const float f32_erf_far_terms[] = {-2.66841674e+00f, -3.80722284e+00f, -1.21637940e+00f,
                                          -5.98029047e-02f, 1.41428262e-02f,  -2.53417413e-03f,
                                          2.39445435e-04f};

/* sin(a) = a + a^3 P(a^2), for |a| <= 0.79. */
static const float f32_sin_terms[] = {-1.66666672e-01f, 8.33337195e-03f, -1.98498645e-04f,
                                      2.79962433e-06f};

/* cos(a) = 1 - a^2 / 2 + a^4 P(a^2), for |a| <= 0.79. */
static const float f32_cos_terms[] = {4.16666456e-02f, -1.38873071e-03f, 2.44317998e-05f};

/* log(1 + f) = f + f^2 P(f), for 3/4 <= 1 + f <= 3/2. */
static const float f32_log1p_terms[] = {-5.00000000e-01f, 3.33334535e-01f,  -2.50001162e-01f,
                                        1.99907184e-01f,  -1.66464508e-01f, 1.44785360e-01f,
                                        -1.31693512e-01f, 1.04797177e-01f,  -4.51783948e-02f};

/* ndtr(-a) exp(a^2 / 2) = P(a) / Q(a), for 0 <= a <= 14.5. */
static const float f32_tail_top_terms[] = {5.00000000e-01f, 4.37532157e-01f, 1.82642460e-01f,
                                           4.04254235e-02f, 4.08308720e-03f};

/* That Q. */
static const float f32_tail_bottom_terms[] = {1.00000000e+00f, 1.67294919e+00f, 1.20010126e+00f,
                                              4.67898875e-01f, 1.01338103e-01f, 1.02346586e-02f};

#endif
