/* What the handle of a size stands for: a polynomial with integer coefficients over atoms. An atom
 * is a symbol, a rounded-down quotient that does not come out even, or the lesser of two sizes that
 * cannot be put in order. Only the size*.c files see these. */
#ifndef TENON_TENSOR_POLYNOMIAL_H
#define TENON_TENSOR_POLYNOMIAL_H

#include "tensor/size.h"

enum { TNI_MAX_TERMS = 16, TNI_MAX_DEGREE = 8 };

typedef enum tni_atom_kind { TNI_SYMBOL, TNI_QUOTIENT, TNI_LESSER } tni_atom_kind;

typedef struct tni_atom {
  int64_t kind;
  tni_size left, right; /* the operands; a symbol has none */
  tni_phrase printed;   /* padded with zeros. That it must fit bounds how atoms nest */
} tni_atom;

/* The position of an atom in their table plus one, so greater than those of the atoms within it. */
typedef uint16_t tni_atom_id;

typedef struct tni_term {
  int64_t coefficient;
  tni_atom_id atoms[TNI_MAX_DEGREE]; /* descending, then at least one zero */
} tni_term;

typedef struct tni_polynomial {
  int64_t count;
  tni_size failure;              /* zero, TNI_SIZE_INVALID or TNI_SIZE_UNKNOWN */
  tni_term terms[TNI_MAX_TERMS]; /* in descending lexicographic order, then zeros */
} tni_polynomial;

tni_polynomial tni_polynomial_of(tni_size size);
tni_atom tni_atom_of(tni_atom_id id);

/* These give an unknown size if the tables are full. */
tni_size tni_size_of_polynomial(const tni_polynomial *sum);
tni_size tni_size_of_atom(const tni_atom *atom);

/* The size that is one atom: "div(left,right)" or "min(left,right)". */
tni_size tni_size_of_function(tni_atom_kind kind, tni_size left, tni_size right);

/* Marks `sum` with `failure`, unless that is zero. */
void tni_polynomial_spoil(tni_polynomial *sum, tni_size failure);

void tni_polynomial_add_term(tni_polynomial *sum, tni_term added);

/* sum += factor * other */
void tni_polynomial_add_scaled(tni_polynomial *sum, const tni_term *factor,
                               const tni_polynomial *other);

/* sum += a * b */
void tni_polynomial_add_product(tni_polynomial *sum, const tni_polynomial *a,
                                const tni_polynomial *b);

#endif
