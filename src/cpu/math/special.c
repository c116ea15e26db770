/* The small members of special.h, and the Bessel functions. */
#include "cpu/math/special.h"
#include "cpu/math/series.h"
#include <math.h>

double tni_sinpi(double x) {
  double r = x - 2 * rint(x / 2);
  if (r == rint(r)) return copysign(0, x);
  if (fabs(r) > 0.5) r = copysign(1, r) - r;
  return sin(TNI_PI * r);
}

double tni_scalb(double x, double n) {
  if (!isfinite(n)) return x * exp2(n);
  return scalbn(x, (int)fmin(fmax(n, -4096), 4096));
}

/* A Bessel function is one lane of the vector form that every processor has. */
#define ONE_LANE(name)                                                                             \
  void tni_f64_##name##_baseline(double lanes[]);                                                  \
  double tni_##name(double x) {                                                                    \
    double lanes[] = {x, x, x, x};                                                                 \
    tni_f64_##name##_baseline(lanes);                                                              \
    return lanes[0];                                                                               \
  }

ONE_LANE(j0)
ONE_LANE(j1)
ONE_LANE(y0)
ONE_LANE(y1)
ONE_LANE(k0)
ONE_LANE(k0e)
ONE_LANE(k1)
ONE_LANE(k1e)
ONE_LANE(i0)
ONE_LANE(i0e)
ONE_LANE(i1)
ONE_LANE(i1e)
