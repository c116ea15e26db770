/* Writing sizes. The order of terms and factors does not depend on which was made first. */
#include <inttypes.h>
#include <string.h>
#include <tenon/infer.h>

#include "tensor/polynomial.h"

/* Symbols come before functions, and then the alphabet decides. */
static int compare_atoms(tni_atom_id a, tni_atom_id b) {
  if (a == b || !a || !b) return !a - !b;
  tni_atom first = tni_atom_of(a);
  tni_atom second = tni_atom_of(b);
  int by_kind = (first.kind != TNI_SYMBOL) - (second.kind != TNI_SYMBOL);
  return by_kind ? by_kind : strcmp(first.printed.text, second.printed.text);
}

static void sort_factors(tni_term *term) {
  for (int end = 1; term->atoms[end]; end++) {
    tni_atom_id moved = term->atoms[end];
    int at = end;
    for (; at > 0 && compare_atoms(moved, term->atoms[at - 1]) < 0; at--)
      term->atoms[at] = term->atoms[at - 1];
    term->atoms[at] = moved;
  }
}

/* What is added comes before what is subtracted, and the constant last among either. */
static bool comes_before(const tni_term *a, const tni_term *b) {
  if ((a->coefficient < 0) != (b->coefficient < 0)) return b->coefficient < 0;
  int order = 0;
  for (int at = 0; at < TNI_MAX_DEGREE && !order; at++)
    order = compare_atoms(a->atoms[at], b->atoms[at]);
  return order < 0;
}

static void sort_terms(tni_polynomial *sum) {
  for (int64_t end = 0; end < sum->count; end++) {
    tni_term moved = sum->terms[end];
    sort_factors(&moved);
    int64_t at = end;
    for (; at > 0 && comes_before(&moved, &sum->terms[at - 1]); at--)
      sum->terms[at] = sum->terms[at - 1];
    sum->terms[at] = moved;
  }
}

void tni_size_print(tni_text *text, tni_size size) {
  tni_polynomial sum = tni_polynomial_of(size);
  if (sum.failure || !sum.count) {
    tni_text_add(text, "%s", size == 0 ? "0" : sum.failure == TNI_SIZE_INVALID ? "overflow" : "?");
    return;
  }
  sort_terms(&sum);
  for (int64_t i = 0; i < sum.count; i++) {
    const tni_term *term = &sum.terms[i];
    int64_t magnitude = term->coefficient < 0 ? -term->coefficient : term->coefficient;
    tni_text_add(text, "%s", term->coefficient < 0 ? "-" : i ? "+" : "");
    bool has_number = magnitude != 1 || !term->atoms[0];
    if (has_number) tni_text_add(text, "%" PRId64, magnitude);
    for (int at = 0; term->atoms[at]; at++)
      tni_text_add(text, "%s%s", at || has_number ? "*" : "",
                   tni_atom_of(term->atoms[at]).printed.text);
  }
}

tni_phrase tni_size_phrase(tni_size size) {
  tni_phrase phrase;
  tni_text text = tni_text_in(phrase.text, sizeof phrase.text);
  tni_size_print(&text, size);
  return phrase;
}

bool tni_size_is_symbol(tni_size size) {
  if (tni_is_number(size)) return false;
  tni_polynomial sum = tni_polynomial_of(size);
  const tni_term *term = sum.terms;
  return sum.count == 1 && term->coefficient == 1 && !term->atoms[1] &&
         tni_atom_of(term->atoms[0]).kind == TNI_SYMBOL;
}

size_t tn_size_format(int64_t size, char *buffer, size_t capacity) {
  tni_text text = tni_text_in(buffer, buffer ? capacity : 0);
  tni_size_print(&text, size);
  return text.length;
}
