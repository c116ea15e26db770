/* The scalar special and complex functions. Finite values are mpmath's, at 60 digits or more. */
#include "cpu/math/scalar.h"
#include <float.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define CASE(name, ...)                                                                            \
  { #name, r64_##name, __VA_ARGS__ }

typedef struct unary_case {
  const char *name;
  double (*function)(double);
  double x, expected;
} unary_case;

typedef struct binary_case {
  const char *name;
  double (*function)(double, double);
  double a, b, expected;
} binary_case;

static bool agrees(double got, double expected) {
  if (isnan(expected)) return isnan(got);
  if (isinf(expected) || expected == 0)
    return got == expected && !signbit(got) == !signbit(expected);
  return fabs(got - expected) <= 1e-14 * fabs(expected);
}

static void check_unary(const unary_case *cases, size_t count) {
  for (const unary_case *c = cases; c < cases + count; c++) {
    double got = c->function(c->x);
    if (!agrees(got, c->expected))
      fail_msg("%s(%.17g) = %.17g, not %.17g", c->name, c->x, got, c->expected);
  }
}

static void check_binary(const binary_case *cases, size_t count) {
  for (const binary_case *c = cases; c < cases + count; c++) {
    double got = c->function(c->a, c->b);
    if (!agrees(got, c->expected))
      fail_msg("%s(%.17g, %.17g) = %.17g, not %.17g", c->name, c->a, c->b, got, c->expected);
  }
}

static const unary_case unary_values[] = {
    CASE(sinpi, 1e-200, 3.141592653589793e-200),
    CASE(sinpi, 0.3, 0.8090169943749475),
    CASE(sinpi, -0.9999999, -3.141592651936146e-07),
    CASE(sinpi, 1.25, -0.7071067811865476),
    CASE(sinpi, 1000000000000000.2, 0.7071067811865476),
    CASE(erfcx, -26.1, 1.4020839342379247e+296),
    CASE(erfcx, -3.3, 107274.43593281436),
    CASE(erfcx, 1e-09, 0.9999999988716208),
    CASE(erfcx, 0.7, 0.525930337349441),
    CASE(erfcx, 9.1, 0.061631095600085464),
    CASE(erfcx, 25.9, 0.021767181150738214),
    CASE(erfcx, 26.1, 0.021600627726346206),
    CASE(erfcx, 100000000.0, 5.641895835477562e-09),
    CASE(erfinv, 1e-300, 8.86226925452758e-301),
    CASE(erfinv, 1e-05, 8.862269254759594e-06),
    CASE(erfinv, -0.3, -0.2724627147267543),
    CASE(erfinv, 0.5, 0.4769362762044699),
    CASE(erfinv, 0.5000001, 0.47693638746295763),
    CASE(erfinv, 0.9, 1.1630871536766743),
    CASE(erfinv, -0.999999, -3.458910737275499),
    CASE(erfinv, 0.9999999999999999, 5.8635847487551676),
    CASE(ndtr, -37.3, 8.205494844930773e-305),
    CASE(ndtr, -12.7, 2.95648536485205e-37),
    CASE(ndtr, -1.9, 0.028716559816001807),
    CASE(ndtr, -0.2, 0.42074029056089696),
    CASE(ndtr, 3.1, 0.9990323967867817),
    CASE(ndtri, 5e-324, -38.467405617144344),
    CASE(ndtri, 1e-200, -30.20559417957964),
    CASE(ndtri, 1e-09, -5.9978070150076865),
    CASE(ndtri, 0.2499, -0.67480447011061),
    CASE(ndtri, 0.3, -0.5244005127080408),
    CASE(ndtri, 0.5000000001, 2.506628482030354e-10),
    CASE(ndtri, 0.8, 0.8416212335729144),
    CASE(ndtri, 0.9999999999999999, 8.209536151601387),
    CASE(log_ndtr, -1000000000.0, -5e+17),
    CASE(log_ndtr, -40.1, -808.6159357902926),
    CASE(log_ndtr, -1.1, -1.997558846986297),
    CASE(log_ndtr, -0.9, -1.6924928065613383),
    CASE(log_ndtr, 0.4, -0.42247637022777607),
    CASE(log_ndtr, 7.7, -6.803311540773985e-15),
    CASE(log_ndtr, 30.3, -5.731723503315496e-202),
    CASE(lgamma, -7.3, -7.779101629826852),
    CASE(lgamma, 1e-200, 460.51701859880916),
    CASE(lgamma, 0.5, 0.5723649429247001),
    CASE(lgamma, 1.0000001, -5.772155829918507e-08),
    CASE(lgamma, 170.5, 704.0044277342047),
    CASE(digamma, -1000000000.3, 23.005767225291166),
    CASE(digamma, -2.2, 5.322870221172645),
    CASE(digamma, -0.25, 2.9141391202135276),
    CASE(digamma, -1e-12, 999999999999.4229),
    CASE(digamma, 1e-09, -1000000000.5772156),
    CASE(digamma, 0.6, -1.5406192138931905),
    CASE(digamma, 1.4616321449683622, -9.241265521729427e-17),
    CASE(digamma, 1.9, 0.35618416116405965),
    CASE(digamma, 9.9, 2.2411803166063815),
    CASE(digamma, 10.1, 2.262214357094148),
    CASE(digamma, 1e+200, 460.51701859880916),
    CASE(i0, 0.001, 1.0000002500000156),
    CASE(i0, -2.5, 3.289839144050123),
    CASE(i0, 8, 427.5641157218048),
    CASE(i0, 8.1, 469.5006067101215),
    CASE(i0, 60, 5.894077055609801e+24),
    CASE(i0, 713.5, 1.1051012081178279e+308),
    CASE(i0e, 0.2, 0.8269385516343293),
    CASE(i0e, -7.9, 0.14436986414104191),
    CASE(i0e, 8.1, 0.14251180948829528),
    CASE(i0e, 300, 0.02304255841508546),
    CASE(i0e, 1000000000000.0, 3.9894228040148256e-07),
    CASE(i1, 1e-200, 5e-201),
    CASE(i1, -2.5, -2.5167162452886984),
    CASE(i1, 8, 399.8731367825601),
    CASE(i1, 8.1, 439.48430891035844),
    CASE(i1, -60, -5.844751588390468e+24),
    CASE(i1, 713.5, 1.1043265136795952e+308),
    CASE(i1e, 0.2, 0.08228312352881215),
    CASE(i1e, -7.9, -0.13489649943989376),
    CASE(i1e, 8.1, 0.13340068832583662),
    CASE(i1e, -300, -0.02300412204026895),
    CASE(i1e, 1000000000000.0, 3.989422804012831e-07),
    CASE(j0, 1e-05, 0.999999999975),
    CASE(j0, -1.9, 0.28181855937438555),
    CASE(j0, 2.1, 0.16660698033199028),
    CASE(j0, 47.3, -0.094959345344983),
    CASE(j0, 1048575.3, 0.0003193021459241262),
    CASE(j0, 1048577.3, 0.0005134117771607521),
    CASE(j0, 1e+300, -7.860673062724093e-151),
    CASE(j1, 1e-200, 5e-201),
    CASE(j1, -1.9, -0.5811570727134341),
    CASE(j1, 2.1, 0.5682921357570386),
    CASE(j1, -49.3, 0.11195870768091877),
    CASE(j1, 1e+22, -7.759951744073064e-12),
    CASE(y0, 5e-324, -473.9990734230043),
    CASE(y0, 0.3, -0.8072735778045195),
    CASE(y0, 1.9, 0.4968199712838202),
    CASE(y0, 2.1, 0.5182937375137607),
    CASE(y0, 49.3, -0.11174369108768044),
    CASE(y0, 1e+22, -7.759951744073064e-12),
    CASE(y1, 4e-309, -1.5915494309189542e+308),
    CASE(y1, 0.3, -2.2931051383885293),
    CASE(y1, 1.5, -0.4123086269739113),
    CASE(y1, 3.3, 0.3878529310237099),
    CASE(y1, 47.3, 0.09566902997337674),
    CASE(y1, 1e+22, 1.8561051065108217e-12),
    CASE(k0, 1e-300, 690.8914594138721),
    CASE(k0, 0.9, 0.4867303081629005),
    CASE(k0, 1.1, 0.36560239154318586),
    CASE(k0, 700, 4.669776431685377e-306),
    CASE(k1, 1e-300, 9.999999999999999e+299),
    CASE(k1, 0.9, 0.7165335787760191),
    CASE(k1, 1.1, 0.509760027167027),
    CASE(k1, 700, 4.6731107967079664e-306),
    CASE(k0e, 0.9, 1.1971633802518509),
    CASE(k0e, 30, 0.22788666561625373),
    CASE(k0e, 1e+300, 1.2533141373155002e-150),
    CASE(k1e, 0.9, 1.7623882196059197),
    CASE(k1e, 30, 0.2316541293777118),
    CASE(k1e, 1e+300, 1.2533141373155002e-150),
};

static const binary_case binary_values[] = {
    CASE(zeta, 1.0000001, 1, 10000000.571377),
    CASE(zeta, 1.5, 0.01, 1002.5924620202128),
    CASE(zeta, 2, 1, 1.6449340668482264),
    CASE(zeta, 3.3, 7.7, 0.0046108745038366955),
    CASE(zeta, 2, 1e+200, 1e-200),
    CASE(zeta, 40.5, 2, 6.431099185658679e-13),
    CASE(zeta, 90.5, 70, 1.4476658575648668e-167),
    CASE(zeta, 3, -2.3, -34.356896264635154),
    CASE(zeta, 4, -1e-09, 9.999999999999997e+35),
    CASE(zeta, 2, -1000000000000.25, 19.739208802177718),
    CASE(zeta, 3, -7.5, 0.007782255897951962),
    CASE(polygamma, 1, 0.5, 4.934802200544679),
    CASE(polygamma, 1, -3.7, 14.84242186412428),
    CASE(polygamma, 1, 1000000000.0, 1.0000000005e-09),
    CASE(polygamma, 2, 1.5, -0.82879664423432),
    CASE(polygamma, 5, -0.2, 1875461.5959979584),
    CASE(polygamma, 11, 30.1, 2.3595863977806426e-10),
    CASE(polygamma, 30, 2.5, -1.2232990235199246e+20),
    CASE(polygamma, 100, 5000, -1.1949206626300593e-214),
    CASE(polygamma, 200, 100, -9.125424691096223e-28),
    CASE(igamma, 1e-200, 0.5, 1.0),
    CASE(igammac, 1e-200, 0.5, 5.597735947761608e-201),
    CASE(igamma, 0.3, 1e-40, 1.114242508547303e-12),
    CASE(igammac, 0.3, 1e-40, 0.9999999999988858),
    CASE(igamma, 0.5, 0.99, 0.8406095932259661),
    CASE(igammac, 0.5, 0.99, 0.15939040677403393),
    CASE(igamma, 0.5, 1, 0.8427007929497149),
    CASE(igammac, 0.5, 1, 0.15729920705028513),
    CASE(igamma, 3, 2.9, 0.5540368014428194),
    CASE(igammac, 3, 2.9, 0.4459631985571806),
    CASE(igamma, 11.9, 11.9, 0.5385637781236353),
    CASE(igammac, 11.9, 11.9, 0.4614362218763647),
    CASE(igamma, 11.9, 650, 1.0),
    CASE(igammac, 11.9, 650, 7.610510924135314e-260),
    CASE(igamma, 12, 12, 0.5384026669363818),
    CASE(igammac, 12, 12, 0.4615973330636182),
    CASE(igamma, 12, 3.6, 0.0003703219512663578),
    CASE(igammac, 12, 3.6, 0.9996296780487336),
    CASE(igamma, 12, 28.4, 0.9998218334354938),
    CASE(igammac, 12, 28.4, 0.00017816656450620751),
    CASE(igamma, 500, 1300, 1.0),
    CASE(igammac, 500, 1300, 1.251533134027511e-142),
    CASE(igamma, 10000.0, 7000.0, 9.711672437705851e-249),
    CASE(igammac, 10000.0, 7000.0, 1.0),
    CASE(igamma, 1000000000000.0, 1000000000000.0, 0.5000001329807602),
    CASE(igammac, 1000000000000.0, 1000000000000.0, 0.4999998670192399),
    CASE(igamma, 1000000000000.0, 1000030000000.0, 1.0),
    CASE(igammac, 1000000000000.0, 1000030000000.0, 4.951072505039536e-198),
    CASE(igamma, 1e+24, 9.999999999799999e+23, 2.750750037106978e-89),
    CASE(igammac, 1e+24, 9.999999999799999e+23, 1.0),
    CASE(gamma_density, 0.3, 1e-300, 3.342727525641931e+209),
    CASE(gamma_density, 2, 1e-200, 1e-200),
    CASE(gamma_density, 7.5, 3, 0.033594787418030146),
    CASE(gamma_density, 1000000000000.0, 1000030000000.0, 1.4869239033913536e-202),
    CASE(gamma_density, 1e+24, 1e+24, 3.9894228040143267e-13),
};

static void values_match_mpmath(void **state) {
  (void)state;
  check_unary(unary_values, COUNT_OF(unary_values));
  check_binary(binary_values, COUNT_OF(binary_values));
}

static void edges_match_pytorch(void **state) {
  (void)state;
  static const unary_case unary[] = {CASE(erfcx, -INFINITY, INFINITY),
                                     CASE(erfcx, INFINITY, 0),
                                     CASE(erfinv, -1, -INFINITY),
                                     CASE(erfinv, -0.0, -0.0),
                                     CASE(erfinv, 2, NAN),
                                     CASE(ndtr, -INFINITY, 0),
                                     CASE(ndtr, INFINITY, 1),
                                     CASE(ndtri, 0, -INFINITY),
                                     CASE(ndtri, 1, INFINITY),
                                     CASE(ndtri, -0.5, NAN),
                                     CASE(log_ndtr, -1e300, -INFINITY),
                                     CASE(log_ndtr, -INFINITY, -INFINITY),
                                     CASE(log_ndtr, INFINITY, -0.0),
                                     CASE(lgamma, -2, INFINITY),
                                     CASE(lgamma, -INFINITY, INFINITY),
                                     CASE(digamma, 0, -INFINITY),
                                     CASE(digamma, -0.0, INFINITY),
                                     CASE(digamma, -2, NAN),
                                     CASE(digamma, -INFINITY, NAN),
                                     CASE(digamma, INFINITY, INFINITY),
                                     CASE(i0, 1e300, INFINITY),
                                     CASE(i1, -1e300, -INFINITY),
                                     CASE(i0e, -INFINITY, 0),
                                     CASE(i1e, -INFINITY, -0.0),
                                     CASE(i0, 0, 1),
                                     CASE(i1, 0, 0),
                                     CASE(j0, 0, 1),
                                     CASE(j1, -0.0, -0.0),
                                     CASE(y0, -0.0, -INFINITY),
                                     CASE(y1, -0.0, -INFINITY),
                                     CASE(y0, -1, NAN),
                                     CASE(y1, -INFINITY, NAN),
                                     CASE(k0, 0, INFINITY),
                                     CASE(k1, -0.0, INFINITY),
                                     CASE(k0e, 0, INFINITY),
                                     CASE(k1e, 0, INFINITY),
                                     CASE(k0, -1, NAN),
                                     CASE(k1e, -1, NAN),
                                     CASE(k1, INFINITY, 0),
                                     CASE(k0e, INFINITY, 0)};
  static const binary_case binary[] = {CASE(zeta, 1, 2, INFINITY),
                                       CASE(zeta, 0.5, 2, NAN),
                                       CASE(zeta, 2.5, -2, INFINITY),
                                       CASE(zeta, 2.5, -0.5, NAN),
                                       CASE(zeta, 3, 0, INFINITY),
                                       CASE(zeta, INFINITY, 1, 1),
                                       CASE(zeta, INFINITY, 0.5, INFINITY),
                                       CASE(zeta, 2, NAN, NAN),
                                       CASE(polygamma, 0, 0, -INFINITY),
                                       CASE(polygamma, 1, 0, INFINITY),
                                       CASE(polygamma, 2, -1, -INFINITY),
                                       CASE(polygamma, 3, -2, INFINITY),
                                       CASE(polygamma, 1, INFINITY, 0),
                                       CASE(polygamma, 1, -INFINITY, NAN),
                                       CASE(igamma, 0, 0, NAN),
                                       CASE(igamma, 0, 1, 1),
                                       CASE(igamma, 1, 0, 0),
                                       CASE(igamma, -1, 1, NAN),
                                       CASE(igammac, 1, -1, NAN),
                                       CASE(igammac, INFINITY, 1, 1),
                                       CASE(igammac, 1, INFINITY, 0),
                                       CASE(igammac, INFINITY, INFINITY, NAN)};
  check_unary(unary, COUNT_OF(unary));
  check_binary(binary, COUNT_OF(binary));
}

/* PyTorch has NaN at these infinities, and a finite number at the pole. */
static void limits_are_those_of_the_mathematics(void **state) {
  (void)state;
  static const unary_case unary[] = {CASE(i0, -INFINITY, INFINITY), CASE(i1, -INFINITY, -INFINITY),
                                     CASE(j0, -INFINITY, 0),        CASE(j1, INFINITY, 0),
                                     CASE(y0, INFINITY, 0),         CASE(y1, INFINITY, 0)};
  static const binary_case binary[] = {CASE(polygamma, 1, -1, INFINITY),
                                       CASE(polygamma, 2, INFINITY, -0.0),
                                       CASE(zeta, 2, INFINITY, 0), CASE(zeta, INFINITY, 2, 0)};
  check_unary(unary, COUNT_OF(unary));
  check_binary(binary, COUNT_OF(binary));
}

static void nan_and_bad_orders_give_nan(void **state) {
  (void)state;
  for (size_t k = 0; k < COUNT_OF(unary_values); k++)
    assert_true(isnan(unary_values[k].function(NAN)));
  assert_true(isnan(r64_zeta(NAN, 2)) && isnan(r64_polygamma(2, NAN)));
  assert_true(isnan(r64_polygamma(-1, 2)) && isnan(r64_polygamma(1.5, 2)));
}

static void zeta_ends_with_a_number_for_extreme_arguments(void **state) {
  (void)state;
  static const double sizes[] = {DBL_TRUE_MIN, 1e-9, DBL_EPSILON, 0.5,   3,
                                 1e3,          1e15, 1e17,        1e200, DBL_MAX};
  for (size_t i = 0; i < COUNT_OF(sizes); i++)
    for (size_t j = 0; j < COUNT_OF(sizes); j++) {
      assert_true(r64_zeta(1 + sizes[i], sizes[j]) >= 0);
      assert_false(isnan(r64_polygamma(ceil(sizes[i]), sizes[j])));
      assert_false(isnan(r64_polygamma(ceil(sizes[i]), -sizes[j])));
    }
}

static void incomplete_gammas_add_up_to_one_for_extreme_arguments(void **state) {
  (void)state;
  static const double sizes[] = {DBL_TRUE_MIN, 1e-200, 1e-9, 0.999, 1,     11.9,
                                 12,           700,    1e4,  1e17,  1e200, DBL_MAX};
  for (size_t i = 0; i < COUNT_OF(sizes); i++)
    for (size_t j = 0; j < COUNT_OF(sizes); j++) {
      double lower = r64_igamma(sizes[i], sizes[j]), upper = r64_igammac(sizes[i], sizes[j]);
      assert_true(lower >= 0 && upper >= 0 && fabs(lower + upper - 1) < 4 * DBL_EPSILON);
      assert_true(j == 0 || lower >= r64_igamma(sizes[i], sizes[j - 1]) - 4 * DBL_EPSILON);
      assert_true(r64_gamma_density(sizes[i], sizes[j]) >= 0);
    }
}

static bool is_near(c128 got, double real, double imag) {
  return agrees(c128_real(got), real) && agrees(c128_imag(got), imag);
}

static void complex_functions_match_mpmath(void **state) {
  (void)state;
  static const struct {
    c128 (*function)(c128);
    double x, y, real, imag;
  } cases[] = {
      {c128_exp2, 3, 0, 8.0, 0.0},
      {c128_exp2, 1.5, -2.25, 0.031720627569791444, -2.828249246757891},
      {c128_expm1, 1e-12, -2e-12, 9.999999999985e-13, -2.000000000002e-12},
      {c128_expm1, 0.5, 0.25, 0.5974665191199127, 0.40790017007835977},
      {c128_expm1, -3, 2, -1.020718731002243, 0.045271253156092976},
      {c128_log1p, 1e-12, -2e-12, 1.0000000000015e-12, -1.999999999998e-12},
      {c128_log1p, -0.3, 0.4, -0.2153914580462271, 0.519146114246523},
      {c128_log1p, -3, 2, 1.0397207708399179, 2.356194490192345},
      {c128_log2, -3, 2, 1.850219859070546, 3.684051701659319},
      {c128_log10, 0.5, -7, 0.8462031174168153, -0.6512197384461587},
  };
  for (size_t k = 0; k < COUNT_OF(cases); k++)
    assert_true(is_near(cases[k].function(c128_complex(cases[k].x, cases[k].y)), cases[k].real,
                        cases[k].imag));
}

static void complex_arithmetic_holds_at_the_edges(void **state) {
  (void)state;
  c128 a = c128_complex(1, 2), b = c128_complex(3, -4), huge = c128_complex(1e300, 1e300);
  assert_true(is_near(c128_mul(a, b), 11, 2));
  assert_true(is_near(c128_div(a, b), -0.2, 0.4));
  assert_true(is_near(c128_div(a, c128_complex(2, 1)), 0.8, 0.6));
  assert_true(is_near(c128_div(huge, huge), 1, 0));
  assert_true(is_near(c128_div(1, 0), INFINITY, NAN));
  assert_true(is_near(c128_pow(0, 0), 1, 0));
  assert_true(is_near(c128_pow(a, 2), -3, 4));
  assert_true(is_near(c128_scale(c128_complex(-0.0, INFINITY), 2), -0.0, INFINITY));
  assert_true(is_near(c128_unscale(c128_conj(b), 2), 1.5, 2));
  assert_true(c128_abs(b) == 5);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(values_match_mpmath),
      cmocka_unit_test(edges_match_pytorch),
      cmocka_unit_test(limits_are_those_of_the_mathematics),
      cmocka_unit_test(nan_and_bad_orders_give_nan),
      cmocka_unit_test(zeta_ends_with_a_number_for_extreme_arguments),
      cmocka_unit_test(incomplete_gammas_add_up_to_one_for_extreme_arguments),
      cmocka_unit_test(complex_functions_match_mpmath),
      cmocka_unit_test(complex_arithmetic_holds_at_the_edges),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
