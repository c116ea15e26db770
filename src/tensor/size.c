/* An expression is a polynomial with integer coefficients over atoms. An atom is a symbol, or a
 * rounded-down quotient that does not come out even. */
#include "tensor/size.h"

#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "base/system.h"

enum { MAX_TERMS = 16, MAX_DEGREE = 8, MAX_NESTING = 16 };
enum { MAX_INTERNED = TNI_LEAST_NUMBER - TNI_FIRST_EXPRESSION };

typedef struct atom {
  int64_t symbol; /* a tni_name; zero in a quotient */
  tni_size dividend, divisor;
} atom;

typedef struct term {
  int64_t coefficient;
  uint16_t atoms[MAX_DEGREE]; /* positions in the table of atoms plus one, descending, then zeros */
} term;

typedef struct polynomial {
  int64_t count;
  tni_size failure;      /* zero, TNI_SIZE_INVALID or TNI_SIZE_UNKNOWN */
  term terms[MAX_TERMS]; /* in descending lexicographic order, then zeros */
} polynomial;

typedef struct table {
  char *items;
  size_t item_bytes, count, capacity;
} table;

static table atoms = {.item_bytes = sizeof(atom)};
static table expressions = {.item_bytes = sizeof(polynomial)};

/* The position of `item`, or -1 if there is no room for it. */
static int64_t intern(table *table, const void *item) {
  size_t bytes = table->item_bytes;
  size_t at = 0;
  tni_lock(TNI_LOCK_SYMBOLS);
  while (at < table->count && memcmp(table->items + at * bytes, item, bytes) != 0)
    at++;
  if (at == table->count && at < MAX_INTERNED &&
      tni_reserve(&table->items, &table->capacity, at + 1, bytes))
    memcpy(table->items + table->count++ * bytes, item, bytes);
  bool found = at < table->count;
  tni_unlock(TNI_LOCK_SYMBOLS);
  return found ? (int64_t)at : -1;
}

static bool look_up(const table *table, int64_t at, void *item) {
  tni_lock(TNI_LOCK_SYMBOLS);
  bool found = at >= 0 && (size_t)at < table->count;
  if (found) memcpy(item, table->items + (size_t)at * table->item_bytes, table->item_bytes);
  tni_unlock(TNI_LOCK_SYMBOLS);
  return found;
}

static polynomial expand(tni_size size) {
  polynomial result = {0};
  if (tni_is_number(size)) {
    result.count = size != 0;
    result.terms[0].coefficient = size;
  } else if (!look_up(&expressions, size - TNI_FIRST_EXPRESSION, &result)) {
    result.failure = size == TNI_SIZE_UNKNOWN ? size : TNI_SIZE_INVALID;
  }
  return result;
}

static tni_size handle_of(const polynomial *sum) {
  if (sum->failure) return sum->failure;
  if (!sum->terms[0].atoms[0]) return sum->terms[0].coefficient;
  int64_t at = intern(&expressions, sum);
  return at < 0 ? TNI_SIZE_UNKNOWN : TNI_FIRST_EXPRESSION + at;
}

static void spoil(polynomial *sum, tni_size failure) {
  if (failure && sum->failure != TNI_SIZE_INVALID) sum->failure = failure;
}

static int compare_atoms(const term *a, const term *b) {
  for (int i = 0; i < MAX_DEGREE; i++)
    if (a->atoms[i] != b->atoms[i]) return a->atoms[i] - b->atoms[i];
  return 0;
}

static void add_term(polynomial *sum, term added) {
  int64_t at = 0;
  while (at < sum->count && compare_atoms(&sum->terms[at], &added) > 0)
    at++;
  term *slot = sum->terms + at;
  size_t later = (size_t)(sum->count - at);
  if (later && compare_atoms(slot, &added) == 0) {
    slot->coefficient = tni_size_add(slot->coefficient, added.coefficient);
    if (!tni_is_number(slot->coefficient)) spoil(sum, TNI_SIZE_INVALID);
    if (slot->coefficient != 0) return;
    memmove(slot, slot + 1, (later - 1) * sizeof *slot);
    sum->terms[--sum->count] = (term){0};
  } else if (sum->count < MAX_TERMS) {
    memmove(slot + 1, slot, later * sizeof *slot);
    *slot = added;
    sum->count++;
  } else {
    spoil(sum, TNI_SIZE_UNKNOWN);
  }
}

/* sum += factor * other */
static void add_product(polynomial *sum, const term *factor, const polynomial *other) {
  for (int64_t i = 0; i < other->count && !sum->failure; i++) {
    term product = {.coefficient =
                        tni_size_multiply(factor->coefficient, other->terms[i].coefficient)};
    const uint16_t *a = factor->atoms;
    const uint16_t *b = other->terms[i].atoms;
    for (int at = 0; at < MAX_DEGREE; at++)
      product.atoms[at] = *a > *b ? *a++ : *b++;
    if (product.atoms[MAX_DEGREE - 1]) spoil(sum, TNI_SIZE_UNKNOWN);
    if (!tni_is_number(product.coefficient)) spoil(sum, TNI_SIZE_INVALID);
    if (!sum->failure) add_term(sum, product);
  }
}

static tni_size size_of_atom(atom wanted) {
  int64_t at = intern(&atoms, &wanted);
  if (at < 0) return TNI_SIZE_UNKNOWN;
  return handle_of(&(polynomial){.count = 1, .terms = {{1, {(uint16_t)(at + 1)}}}});
}

tni_size tni_size_symbol(tni_name name) {
  return size_of_atom((atom){.symbol = name});
}

tni_size tni_symbolic_add(tni_size a, tni_size b) {
  polynomial sum = expand(a);
  polynomial other = expand(b);
  spoil(&sum, other.failure);
  add_product(&sum, &(term){.coefficient = 1}, &other);
  return handle_of(&sum);
}

tni_size tni_symbolic_multiply(tni_size a, tni_size b) {
  if (a == 0 || b == 0) return 0;
  polynomial left = expand(a);
  polynomial right = expand(b);
  polynomial product = {.failure = left.failure};
  spoil(&product, right.failure);
  for (int64_t i = 0; i < left.count; i++)
    add_product(&product, &left.terms[i], &right);
  return handle_of(&product);
}

static bool divide_term(const term *dividend, const term *divisor, term *quotient) {
  if (dividend->coefficient % divisor->coefficient != 0) return false;
  *quotient = (term){.coefficient = dividend->coefficient / divisor->coefficient};
  int cancelled = 0;
  for (int i = 0; dividend->atoms[i]; i++) {
    if (dividend->atoms[i] == divisor->atoms[cancelled])
      cancelled++;
    else
      quotient->atoms[i - cancelled] = dividend->atoms[i];
  }
  return !divisor->atoms[cancelled];
}

tni_size tni_size_divide(tni_size a, tni_size b) {
  if (b == 0) return TNI_SIZE_INVALID;
  if (b == -1) return tni_size_multiply(a, -1); /* the one quotient that can overflow */
  if (tni_is_number(a) && tni_is_number(b)) return a / b - (a % b != 0 && (a < 0) != (b < 0));
  polynomial rest = expand(a);
  polynomial divisor = expand(b);
  polynomial quotient = {0};
  spoil(&rest, divisor.failure);
  term next;
  while (rest.count && !rest.failure && !quotient.failure &&
         divide_term(&rest.terms[0], &divisor.terms[0], &next)) {
    add_term(&quotient, next);
    next.coefficient = -next.coefficient;
    add_product(&rest, &next, &divisor);
  }
  tni_size left = handle_of(&rest);
  if (left != 0 && !rest.failure)
    left = tni_is_number(left) && tni_is_number(b)
               ? tni_size_divide(left, b)
               : size_of_atom((atom){.dividend = left, .divisor = b});
  return tni_size_add(handle_of(&quotient), left);
}

int tni_size_sign(tni_size size) {
  polynomial sum = expand(size);
  return sum.failure ? 1 : (sum.terms[0].coefficient > 0) - (sum.terms[0].coefficient < 0);
}

static void print_size(tni_text *text, tni_size size, int depth);

static void print_atom(tni_text *text, uint16_t position, int depth) {
  atom found = {0};
  look_up(&atoms, position - 1, &found);
  if (found.symbol) {
    tni_text_add(text, "%s", tni_name_text((tni_name)found.symbol));
    return;
  }
  tni_text_add(text, "div(");
  print_size(text, found.dividend, depth + 1);
  tni_text_add(text, ",");
  print_size(text, found.divisor, depth + 1);
  tni_text_add(text, ")");
}

static void print_size(tni_text *text, tni_size size, int depth) {
  polynomial sum = expand(size);
  if (sum.failure || !sum.count || depth > MAX_NESTING) {
    tni_text_add(text, "%s", size == 0 ? "0" : sum.failure == TNI_SIZE_INVALID ? "overflow" : "?");
    return;
  }
  for (int64_t i = 0; i < sum.count; i++) {
    const term *term = &sum.terms[i];
    int64_t magnitude = term->coefficient < 0 ? -term->coefficient : term->coefficient;
    tni_text_add(text, "%s", term->coefficient < 0 ? "-" : i ? "+" : "");
    bool started = magnitude != 1 || !term->atoms[0];
    if (started) tni_text_add(text, "%" PRId64, magnitude);
    for (int at = MAX_DEGREE - 1; at >= 0; at--) {
      if (!term->atoms[at]) continue;
      if (started) tni_text_add(text, "*");
      print_atom(text, term->atoms[at], depth);
      started = true;
    }
  }
}

void tni_size_print(tni_text *text, tni_size size) {
  print_size(text, size, 0);
}

tni_phrase tni_size_phrase(tni_size size) {
  tni_phrase phrase;
  tni_text text = tni_text_in(phrase.text, sizeof phrase.text);
  tni_size_print(&text, size);
  return phrase;
}
