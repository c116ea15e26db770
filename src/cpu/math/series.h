/* What the scalar special functions share. */
#ifndef TENON_CPU_MATH_SERIES_H
#define TENON_CPU_MATH_SERIES_H

#define TNI_PI 3.14159265358979323846

#define TNI_POLYNOMIAL(x, terms) tni_horner(x, terms, sizeof(terms) / sizeof *(terms))

static inline double tni_horner(double x, const double *terms, int count) {
  double sum = terms[count - 1];
  for (int k = count - 2; k >= 0; k--)
    sum = sum * x + terms[k];
  return sum;
}

#endif
