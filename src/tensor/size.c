/* The arithmetic of sizes. */
#include "tensor/size.h"

#include <string.h>
#include <tenon/infer.h>

#include "tensor/polynomial.h"

tni_size tni_size_symbol(tni_name name) {
  tni_atom atom = {.kind = TNI_SYMBOL};
  tni_text text = tni_text_in(atom.printed.text, sizeof atom.printed.text);
  tni_text_add(&text, "%s", tni_name_text(name));
  return tni_text_is_whole(&text) ? tni_size_of_atom(&atom) : TNI_SIZE_UNKNOWN;
}

tni_size tni_symbolic_add(tni_size a, tni_size b) {
  tni_polynomial sum = tni_polynomial_of(a);
  tni_polynomial other = tni_polynomial_of(b);
  tni_polynomial_add_scaled(&sum, &(tni_term){.coefficient = 1}, &other);
  return tni_size_of_polynomial(&sum);
}

tni_size tni_symbolic_multiply(tni_size a, tni_size b) {
  if (a == 0 || b == 0) return 0;
  tni_polynomial left = tni_polynomial_of(a);
  tni_polynomial right = tni_polynomial_of(b);
  tni_polynomial product = {0};
  tni_polynomial_add_product(&product, &left, &right);
  return tni_size_of_polynomial(&product);
}

static bool divide_term(const tni_term *dividend, const tni_term *divisor, tni_term *quotient) {
  if (dividend->coefficient % divisor->coefficient != 0) return false;
  *quotient = (tni_term){.coefficient = dividend->coefficient / divisor->coefficient};
  int cancelled = 0;
  for (int i = 0; dividend->atoms[i]; i++) {
    if (dividend->atoms[i] == divisor->atoms[cancelled])
      cancelled++;
    else
      quotient->atoms[i - cancelled] = dividend->atoms[i];
  }
  return !divisor->atoms[cancelled];
}

/* Divides `sum` by the atoms of `divisor`, if every term has them. */
static bool cancel_atoms(tni_polynomial *sum, tni_term divisor) {
  tni_polynomial cancelled = {0};
  divisor.coefficient = 1;
  for (int64_t i = 0; i < sum->count; i++) {
    tni_term term;
    if (!divide_term(&sum->terms[i], &divisor, &term)) return false;
    tni_polynomial_add_term(&cancelled, term);
  }
  *sum = cancelled;
  return true;
}

static tni_size divide_by_expression(tni_size a, tni_size b) {
  tni_polynomial rest = tni_polynomial_of(a);
  tni_polynomial divisor = tni_polynomial_of(b);
  if (!rest.failure && divisor.count == 1 && cancel_atoms(&rest, divisor.terms[0]))
    return tni_size_divide(tni_size_of_polynomial(&rest), divisor.terms[0].coefficient);
  tni_polynomial quotient = {0};
  tni_polynomial_spoil(&rest, divisor.failure);
  tni_term next;
  while (rest.count && !rest.failure && !quotient.failure &&
         divide_term(&rest.terms[0], &divisor.terms[0], &next)) {
    tni_polynomial_add_term(&quotient, next);
    next.coefficient = -next.coefficient;
    tni_polynomial_add_scaled(&rest, &next, &divisor);
  }
  tni_size left = tni_size_of_polynomial(&rest);
  if (left != 0) left = tni_size_of_function(TNI_QUOTIENT, left, b);
  return tni_size_add(tni_size_of_polynomial(&quotient), left);
}

static int64_t common_factor(int64_t a, int64_t b) {
  return b ? common_factor(b, a % b) : a < 0 ? -a : a;
}

/* The quotient of terms that `divisor` does not divide, and of a constant below it. */
static tni_size divide_remainder(tni_polynomial *rest, int64_t divisor) {
  for (int64_t i = 0; i < rest->count; i++) {
    tni_term term = rest->terms[i];
    if (term.coefficient != 1 || !term.atoms[0] || term.atoms[1]) continue;
    tni_atom inner = tni_atom_of(term.atoms[0]);
    if (inner.kind != TNI_QUOTIENT || !tni_is_number(inner.right)) continue;
    /* (a // k + r) // d is (a + k * r) // (k * d), which keeps a stack of strides short. */
    term.coefficient = -1;
    tni_polynomial_add_term(rest, term);
    tni_size others = tni_size_multiply(tni_size_of_polynomial(rest), inner.right);
    tni_size whole =
        tni_size_divide(tni_size_add(inner.left, others), tni_size_multiply(inner.right, divisor));
    return whole == TNI_SIZE_INVALID ? TNI_SIZE_UNKNOWN : whole;
  }
  return tni_size_of_function(TNI_QUOTIENT, tni_size_of_polynomial(rest), divisor);
}

static tni_size divide_by_number(tni_size a, int64_t divisor) {
  tni_polynomial sum = tni_polynomial_of(a);
  if (sum.failure) return sum.failure;
  int64_t factor = divisor;
  for (int64_t i = 0; i < sum.count && sum.terms[i].atoms[0]; i++)
    factor = common_factor(factor, sum.terms[i].coefficient % divisor);
  tni_polynomial quotient = {0};
  tni_polynomial rest = {0};
  for (int64_t i = 0; i < sum.count; i++) {
    tni_term whole = sum.terms[i];
    tni_term part = whole;
    part.coefficient %= divisor;
    if (!part.atoms[0] && part.coefficient < 0) part.coefficient += divisor;
    if (part.atoms[0] && part.coefficient) part = whole;
    whole.coefficient =
        part.atoms[0] && part.coefficient ? 0 : tni_size_divide(whole.coefficient, divisor);
    part.coefficient /= factor;
    tni_polynomial_add_term(&quotient, whole);
    tni_polynomial_add_term(&rest, part);
  }
  return tni_size_add(tni_size_of_polynomial(&quotient),
                      rest.count ? divide_remainder(&rest, divisor / factor) : 0);
}

tni_size tni_size_divide(tni_size a, tni_size b) {
  if (b == 0) return TNI_SIZE_INVALID;
  if (b == -1) return tni_size_multiply(a, -1); /* the one quotient that can overflow */
  if (!tni_is_number(b)) return divide_by_expression(a, b);
  if (tni_is_number(a)) return a / b - (a % b != 0 && (a < 0) != (b < 0));
  return b > 0 ? divide_by_number(a, b) : divide_by_number(tni_size_multiply(a, -1), -b);
}

static tni_size substitute_atom(tni_atom_id id, const char *symbol, tni_size value) {
  tni_atom atom = tni_atom_of(id);
  if (atom.kind == TNI_SYMBOL)
    return strcmp(atom.printed.text, symbol) == 0 ? value : tni_size_of_atom(&atom);
  tni_size left = tn_size_substitute(atom.left, symbol, value);
  tni_size right = tn_size_substitute(atom.right, symbol, value);
  return atom.kind == TNI_QUOTIENT ? tni_size_divide(left, right) : tni_size_min(left, right);
}

int64_t tn_size_substitute(int64_t size, const char *symbol, int64_t value) {
  if (!symbol) return TNI_SIZE_INVALID;
  tni_polynomial sum = tni_polynomial_of(size);
  tni_size total = sum.failure;
  for (const tni_term *term = sum.terms; term < sum.terms + sum.count; term++) {
    tni_size product = term->coefficient;
    for (const tni_atom_id *id = term->atoms; *id; id++)
      product = tni_size_multiply(product, substitute_atom(*id, symbol, value));
    total = tni_size_add(total, product);
  }
  return total;
}

tn_size_kind tn_size_kind_of(int64_t size) {
  if (tni_is_number(size)) return TN_SIZE_NUMBER;
  if (size == TNI_SIZE_UNKNOWN) return TN_SIZE_UNKNOWN;
  return tni_polynomial_of(size).failure ? TN_SIZE_INVALID : TN_SIZE_SYMBOLIC;
}

int64_t tn_size_add(int64_t a, int64_t b) {
  return tni_size_add(a, b);
}

int64_t tn_size_subtract(int64_t a, int64_t b) {
  return tni_size_subtract(a, b);
}

int64_t tn_size_multiply(int64_t a, int64_t b) {
  return tni_size_multiply(a, b);
}

int64_t tn_size_divide(int64_t a, int64_t b) {
  return tni_size_divide(a, b);
}
