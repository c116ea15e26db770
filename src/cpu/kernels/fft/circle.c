#include "cpu/kernels/fft/circle.h"

#include <math.h>

#include "base/memory.h"

bool tni_circle_open(tni_circle *circle, int64_t order) {
  int bits = 0;
  while ((int64_t)4 << 2 * bits < order)
    bits++;
  int64_t fine_count = (int64_t)1 << bits;
  int64_t coarse_count = (order / 2 >> bits) + 1;
  tni_root *roots = tni_allocate((size_t)(fine_count + coarse_count) * sizeof *roots);
  *circle = (tni_circle){order, bits, roots, roots ? roots + fine_count : NULL};
  if (!roots) return false;
  for (int64_t i = 0; i < fine_count; i++) {
    double half = M_PI_4 * ((double)i / (double)order);
    double sine = sin(half);
    circle->fine[i] = (tni_root){-2 * sine * sine, 2 * sine * cos(half)};
  }
  for (int64_t i = 0; i < coarse_count; i++) {
    double angle = M_PI_2 * ((double)(i << bits) / (double)order);
    circle->coarse[i] = (tni_root){cos(angle), sin(angle)};
  }
  return true;
}

void tni_circle_close(tni_circle *circle) {
  tni_free(circle->fine);
}
