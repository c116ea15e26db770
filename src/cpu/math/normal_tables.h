/* Written by tools/fit_polynomials.py. Coefficients run from the constant term up. */
#ifndef TENON_CPU_MATH_NORMAL_TABLES_H
#define TENON_CPU_MATH_NORMAL_TABLES_H

/* density(a) / ndtr(-a) = sqrt(2 / pi) + a - a P(a) / Q(a), for a >= 0. */
static const float f32_hazard_top_terms[] = {3.63380224e-01f, 2.88013190e-01f, 1.08088158e-01f,
                                             2.17939112e-02f, 2.04970851e-03f};

/* That Q. */
static const float f32_hazard_bottom_terms[] = {1.00000000e+00f, 1.09257519e+00f, 5.72557092e-01f,
                                                1.73724800e-01f, 3.05345729e-02f, 2.56892666e-03f};

/* (erfinv(y) / y)^2 = pi / 4 + w (pi^2 / 24 + w P(w) / Q(w)), for w = -log(1 - y^2) <= 7. */
static const float f32_erfinv_top_terms[] = {7.43010193e-02f, 3.12082120e-03f, 1.04605674e-03f,
                                             2.41425751e-05f, 6.44484999e-07f};

/* That Q. */
static const float f32_erfinv_bottom_terms[] = {1.00000000e+00f, 2.55776197e-02f, 2.95023732e-02f,
                                                6.57573750e-04f, 1.04058076e-04f};

/* density(a) / ndtr(-a) = sqrt(2 / pi) + a - a P(a) / Q(a), for a >= 0. */
static const double f64_hazard_top_terms[] = {
    3.6338022763241867e-01, 5.1379259779717434e-01, 3.5966589211036221e-01, 1.6065968060948013e-01,
    5.0033584819138478e-02, 1.1225042495421795e-02, 1.8143754312652252e-03, 2.0448802594579796e-04,
    1.4700545058270321e-05, 5.2189966469662868e-07};

/* That Q. */
static const double f64_hazard_bottom_terms[] = {
    1.0000000000000000e+00, 1.7139055939489789e+00, 1.4512754999294077e+00, 7.8674983193518422e-01,
    2.9993176342271211e-01, 8.3706343853123200e-02, 1.7308687658602068e-02, 2.6237805391486637e-03,
    2.8040676053025116e-04, 1.9244199024022991e-05, 6.5410422802452256e-07};

/* (erfinv(y) / y)^2 = pi / 4 + w (pi^2 / 24 + w P(w) / Q(w)), for w = -log(1 - y^2) <= 7. */
static const double f64_erfinv_top_terms[] = {
    7.4301017230011743e-02, 6.0602851606200055e-03, 2.8038524851023037e-03,
    1.6259548946159945e-04, 3.0575313462780246e-05, 1.1972489224215896e-06,
    8.8639504849059889e-08, 1.6060827838069460e-09, 8.7872447165463720e-12};

/* That Q. */
static const double f64_erfinv_bottom_terms[] = {
    1.0000000000000000e+00, 6.5139547925896130e-02, 5.2509024336444908e-02,
    2.7715571930859439e-03, 8.5193946975250200e-04, 3.2463217986552438e-05,
    4.3023097337137963e-06, 1.0366915180465787e-07, 4.2296819264309493e-09};

#endif
