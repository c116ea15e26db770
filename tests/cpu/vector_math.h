/* The vector types of one instruction set, as loops over arrays that a test can call. */
#ifndef TENON_TESTS_CPU_VECTOR_MATH_H
#define TENON_TESTS_CPU_VECTOR_MATH_H

#include "cpu/isa.h"
#include <stddef.h>
#include <stdint.h>

/* `count` is a multiple of 32. A loop of one operand ignores the values in `b`. */
typedef void array_loop(void *out, const void *a, const void *b, size_t count);

typedef struct named_loop {
  const char *name;
  array_loop *loop;
} named_loop;

typedef struct vector_type {
  int lanes;
  size_t size;             /* of an element */
  const named_loop *loops; /* ends with a NULL name; a mask comes out as 0 or 1 */

  /* These work on one value. */
  void (*copy_first)(void *whole, void *first, const void *from, int count, double fill);
  void (*reduce)(const void *from, double *sum, double *max);
  bool (*combine_masks)(uint8_t out[][32], const uint8_t *a, const uint8_t *b);
} vector_type;

TNI_DECLARE_PER_ISA(const vector_type, f32_under_test);
TNI_DECLARE_PER_ISA(const vector_type, f64_under_test);

#endif
