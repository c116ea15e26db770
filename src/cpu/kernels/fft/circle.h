/* The n-th roots of unity, each to about one rounding of a double, from tables of √n entries. */
#ifndef TENON_CPU_KERNELS_FFT_CIRCLE_H
#define TENON_CPU_KERNELS_FFT_CIRCLE_H

#include <stdbool.h>
#include <stdint.h>

typedef struct tni_root {
  double real, imaginary;
} tni_root;

/* The tables cover an eighth of a turn, in steps of a quarter turn over `order`. An angle is a
 * coarse one plus a fine one, whose entry has 1 taken off so that its rounding hardly counts. */
typedef struct tni_circle {
  int64_t order;
  int fine_bits;
  tni_root *fine, *coarse;
} tni_circle;

/* Returns false if there is no memory. Either way, the circle can be closed. */
bool tni_circle_open(tni_circle *circle, int64_t order);
void tni_circle_close(tni_circle *circle);

/* exp(-2πi `power` / order), for a power from 0 up to the order. Exact at each quarter turn. */
static inline tni_root tni_circle_root(const tni_circle *circle, int64_t power) {
  int64_t order = circle->order;
  int64_t eighths = 8 * power;
  int quarters =
      (eighths > order) + (eighths > 3 * order) + (eighths > 5 * order) + (eighths > 7 * order);
  int64_t rest = 4 * power - quarters * order;
  int64_t size = rest < 0 ? -rest : rest;
  tni_root a = circle->coarse[size >> circle->fine_bits];
  tni_root b = circle->fine[size & (((int64_t)1 << circle->fine_bits) - 1)];
  double cosine = a.real + (a.real * b.real - a.imaginary * b.imaginary);
  double sine = a.imaginary + (a.imaginary * b.real + a.real * b.imaginary);
  if (rest < 0) sine = -sine;
  tni_root root = quarters & 1 ? (tni_root){-sine, -cosine} : (tni_root){cosine, -sine};
  return quarters & 2 ? (tni_root){-root.real, -root.imaginary} : root;
}

#endif
