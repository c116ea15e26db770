/* Putting sizes in order. A symbol is any whole number from 1 up. The proofs here are sound, but
 * not complete: what they cannot show is left undecided. */
#include <string.h>
#include <tenon/infer.h>

#include "tensor/polynomial.h"

/* A search for a proof takes at most so many steps, and stops at this depth. */
enum { MAX_STEPS = 400, MAX_DEPTH = 24 };

typedef struct search {
  int32_t steps, depth;
} search;

/* A polynomial as `factor * atom + rest`. */
typedef struct split {
  tni_atom_id atom;
  tni_polynomial factor, rest;
} split;

static bool proves_not_negative(search *search, const tni_polynomial *sum);

/* A minimum that is added, since trying both its operands loses nothing; or else the latest atom,
 * which is within no other. */
static tni_atom_id choose_atom(const tni_polynomial *sum) {
  for (const tni_term *term = sum->terms; term < sum->terms + sum->count; term++)
    if (term->coefficient > 0 && term->atoms[0] && tni_atom_of(term->atoms[0]).kind == TNI_LESSER)
      return term->atoms[0];
  return sum->terms[0].atoms[0];
}

static void split_atom(const tni_polynomial *sum, split *parts) {
  *parts = (split){.atom = choose_atom(sum)};
  for (int64_t i = 0; i < sum->count; i++) {
    tni_term term = sum->terms[i];
    bool has_atom = term.atoms[0] == parts->atom;
    if (has_atom) memmove(term.atoms, term.atoms + 1, sizeof term.atoms - sizeof *term.atoms);
    tni_polynomial_add_term(has_atom ? &parts->factor : &parts->rest, term);
  }
}

/* Whether the polynomial is at least zero with `(bound + shift) / scale` in place of its atom. */
static bool holds_at(search *search, const split *parts, tni_size bound, int64_t shift,
                     int64_t scale) {
  tni_polynomial value = tni_polynomial_of(bound);
  tni_polynomial_add_term(&value, (tni_term){.coefficient = shift});
  tni_polynomial sum = {0};
  tni_polynomial_add_term(&sum, (tni_term){.coefficient = scale - 1}); /* above -1 is enough */
  tni_polynomial_add_scaled(&sum, &(tni_term){.coefficient = scale}, &parts->rest);
  tni_polynomial_add_product(&sum, &parts->factor, &value);
  return proves_not_negative(search, &sum);
}

static bool proves_at_least(search *search, tni_size size, int64_t least) {
  tni_polynomial sum = tni_polynomial_of(size);
  tni_polynomial_add_term(&sum, (tni_term){.coefficient = -least});
  return proves_not_negative(search, &sum);
}

static bool proves_not_positive(search *search, const tni_polynomial *sum) {
  tni_polynomial negated = {0};
  tni_polynomial_add_scaled(&negated, &(tni_term){.coefficient = -1}, sum);
  return proves_not_negative(search, &negated);
}

/* Replaces the atom with whichever of its bounds makes the polynomial least. */
static bool proves_by_bounds(search *search, const split *parts) {
  tni_atom atom = tni_atom_of(parts->atom);
  bool rising = proves_not_negative(search, &parts->factor);
  if (atom.kind == TNI_SYMBOL) return rising && holds_at(search, parts, 1, 0, 1);
  bool falling = !rising && proves_not_positive(search, &parts->factor);
  if (atom.kind == TNI_LESSER) {
    bool at_left = holds_at(search, parts, atom.left, 0, 1);
    return at_left == falling ? at_left : holds_at(search, parts, atom.right, 0, 1);
  }
  if (!rising && !falling) return false;
  if (tni_is_number(atom.right) &&
      holds_at(search, parts, atom.left, rising ? 1 - atom.right : 0, atom.right))
    return true;
  return proves_at_least(search, atom.left, 0) && proves_at_least(search, atom.right, 1) &&
         holds_at(search, parts, rising ? 0 : atom.left, 0, 1);
}

static bool proves_not_negative(search *search, const tni_polynomial *sum) {
  if (sum->failure) return false;
  if (!sum->terms[0].atoms[0]) return sum->terms[0].coefficient >= 0;
  if (++search->steps > MAX_STEPS || search->depth == MAX_DEPTH) return false;
  split parts;
  split_atom(sum, &parts);
  search->depth++;
  bool proved = proves_by_bounds(search, &parts);
  search->depth--;
  return proved;
}

/* Whether a + gap <= b */
static bool proves_gap(tni_size a, tni_size b, int64_t gap) {
  tni_polynomial difference = tni_polynomial_of(b);
  tni_polynomial other = tni_polynomial_of(a);
  tni_polynomial_add_scaled(&difference, &(tni_term){.coefficient = -1}, &other);
  tni_polynomial_add_term(&difference, (tni_term){.coefficient = -gap});
  return proves_not_negative(&(search){0}, &difference);
}

bool tni_symbolic_less(tni_size a, tni_size b, bool or_equal) {
  return proves_gap(a, b, !or_equal);
}

uint32_t tn_size_compare(int64_t a, int64_t b) {
  if (tni_surely_less(a, b)) return TN_MAY_BE_LESS;
  if (tni_surely_less(b, a)) return TN_MAY_BE_GREATER;
  return TN_MAY_BE_EQUAL | (tni_surely_at_most(b, a) ? 0 : TN_MAY_BE_LESS) |
         (tni_surely_at_most(a, b) ? 0 : TN_MAY_BE_GREATER);
}

/* Whether `a` is the one to write first or to prefer: the shorter, and then by the alphabet. */
static bool is_plainer(tni_size a, tni_size b) {
  tni_phrase first = tni_size_phrase(a);
  tni_phrase second = tni_size_phrase(b);
  size_t length = strlen(first.text);
  return length == strlen(second.text) ? strcmp(first.text, second.text) <= 0
                                       : length < strlen(second.text);
}

/* What the two have in common is taken out, so that min(n-2,0) and min(n,2) share an atom. */
tni_size tni_symbolic_min(tni_size a, tni_size b) {
  if (tni_surely_at_most(a, b)) return a;
  if (tni_surely_at_most(b, a)) return b;
  tni_polynomial difference = tni_polynomial_of(tni_size_subtract(a, b));
  if (difference.failure) return difference.failure;
  tni_polynomial excess = {0};
  tni_polynomial lack = {0};
  for (int64_t i = 0; i < difference.count; i++) {
    tni_term term = difference.terms[i];
    bool negative = term.coefficient < 0;
    if (negative) term.coefficient = -term.coefficient;
    tni_polynomial_add_term(negative ? &lack : &excess, term);
  }
  tni_size own = tni_size_of_polynomial(&excess);
  tni_size other = tni_size_of_polynomial(&lack);
  bool in_order = tni_is_number(other) || (!tni_is_number(own) && is_plainer(own, other));
  return tni_size_add(
      tni_size_subtract(a, own),
      tni_size_of_function(TNI_LESSER, in_order ? own : other, in_order ? other : own));
}

tni_size tni_symbolic_merge(tni_size a, tni_size b) {
  if (a == TNI_SIZE_UNKNOWN || b == TNI_SIZE_UNKNOWN) return a == TNI_SIZE_UNKNOWN ? b : a;
  bool is_compound[2];
  for (int i = 0; i < 2; i++)
    is_compound[i] = strchr(tni_size_phrase(i ? b : a).text, '(') != NULL;
  return is_compound[0] && (!is_compound[1] || !is_plainer(a, b)) ? b : a;
}

int64_t tn_size_min(int64_t a, int64_t b) {
  return tni_size_min(a, b);
}

int64_t tn_size_max(int64_t a, int64_t b) {
  return tni_size_max(a, b);
}

/* How `size` grows if its symbols grow together: roughly as `*leading` times their `degree`th
 * power.
 */
static int32_t growth_of(tni_size size, double *leading);

static int32_t growth_of_atom(tni_atom_id id, double *leading) {
  tni_atom atom = tni_atom_of(id);
  *leading = 1;
  if (atom.kind == TNI_SYMBOL) return 1;
  double other;
  int32_t left = growth_of(atom.left, leading);
  int32_t right = growth_of(atom.right, &other);
  if (atom.kind == TNI_QUOTIENT) {
    *leading = other != 0 ? *leading / other : 0;
    return left - right;
  }
  /* The one that grows faster is the lesser if it falls. */
  if (left == right ? *leading <= other : left > right ? *leading < 0 : other >= 0) return left;
  *leading = other;
  return right;
}

static int32_t growth_of(tni_size size, double *leading) {
  tni_polynomial sum = tni_polynomial_of(size);
  int32_t highest = 0;
  *leading = 0;
  for (const tni_term *term = sum.terms; term < sum.terms + sum.count; term++) {
    int32_t degree = 0;
    double product = (double)term->coefficient;
    for (const tni_atom_id *id = term->atoms; *id; id++) {
      double factor;
      degree += growth_of_atom(*id, &factor);
      product *= factor;
    }
    if (degree > highest) *leading = 0;
    if (degree >= highest) *leading += product;
    if (degree > highest) highest = degree;
  }
  return highest;
}

int tni_size_sign(tni_size size) {
  if (tni_is_number(size)) return (size > 0) - (size < 0);
  if (tni_surely_at_most(0, size)) return 1;
  if (tni_surely_at_most(size, 0)) return -1;
  double leading;
  growth_of(size, &leading);
  if (leading != 0) return leading < 0 ? -1 : 1;
  /* Any answer will do, so long as a < b and b < a do not both hold. */
  return tni_polynomial_of(size).terms[0].coefficient < 0 ? -1 : 1;
}
