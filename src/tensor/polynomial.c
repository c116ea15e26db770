#include "tensor/polynomial.h"

#include <string.h>

#include "base/memory.h"
#include "base/system.h"

enum { MAX_INTERNED = TNI_LEAST_NUMBER - TNI_FIRST_EXPRESSION, BUCKETS = 1024 };

/* Items are known by their position plus one, and chained by their hash. */
typedef struct table {
  char *items;
  uint16_t *earlier; /* for each item, the one before it in its bucket */
  size_t count, capacity, earlier_capacity;
  uint16_t latest[BUCKETS];
} table;

static table atoms, expressions;

static size_t bucket_of(const void *item, size_t bytes) {
  uint64_t hash = 0;
  for (size_t at = 0; at < bytes; at += sizeof hash) {
    uint64_t word;
    memcpy(&word, (const char *)item + at, sizeof word);
    hash = (hash ^ word ^ hash >> 29) * 0x9E3779B97F4A7C15u; /* 2^64 over the golden ratio */
  }
  return (hash >> 32) % BUCKETS;
}

/* Zero if there is no room for `item`. */
static uint16_t intern(table *table, const void *item, size_t bytes) {
  uint16_t *latest = &table->latest[bucket_of(item, bytes)];
  tni_lock(TNI_LOCK_SYMBOLS);
  uint16_t id = *latest;
  while (id && memcmp(table->items + (id - 1u) * bytes, item, bytes) != 0)
    id = table->earlier[id - 1];
  size_t end = table->count;
  if (!id && end < MAX_INTERNED && tni_reserve(&table->items, &table->capacity, end + 1, bytes) &&
      tni_reserve(&table->earlier, &table->earlier_capacity, end + 1, sizeof *table->earlier)) {
    memcpy(table->items + end * bytes, item, bytes);
    table->earlier[end] = *latest;
    id = *latest = (uint16_t)++table->count;
  }
  tni_unlock(TNI_LOCK_SYMBOLS);
  return id;
}

static bool look_up(const table *table, int64_t at, void *item, size_t bytes) {
  tni_lock(TNI_LOCK_SYMBOLS);
  bool found = at >= 0 && (size_t)at < table->count;
  if (found) memcpy(item, table->items + (size_t)at * bytes, bytes);
  tni_unlock(TNI_LOCK_SYMBOLS);
  return found;
}

tni_polynomial tni_polynomial_of(tni_size size) {
  tni_polynomial result = {0};
  if (tni_is_number(size)) {
    result.count = size != 0;
    result.terms[0].coefficient = size;
  } else if (!look_up(&expressions, size - TNI_FIRST_EXPRESSION, &result, sizeof result)) {
    result.failure = size == TNI_SIZE_UNKNOWN ? size : TNI_SIZE_INVALID;
  }
  return result;
}

tni_atom tni_atom_of(tni_atom_id id) {
  tni_atom found = {0};
  look_up(&atoms, id - 1, &found, sizeof found);
  return found;
}

tni_size tni_size_of_polynomial(const tni_polynomial *sum) {
  if (sum->failure) return sum->failure;
  if (!sum->terms[0].atoms[0]) return sum->terms[0].coefficient;
  uint16_t id = intern(&expressions, sum, sizeof *sum);
  return id ? TNI_FIRST_EXPRESSION + id - 1 : TNI_SIZE_UNKNOWN;
}

tni_size tni_size_of_atom(const tni_atom *atom) {
  tni_atom_id id = intern(&atoms, atom, sizeof *atom);
  if (!id) return TNI_SIZE_UNKNOWN;
  return tni_size_of_polynomial(&(tni_polynomial){.count = 1, .terms = {{1, {id}}}});
}

tni_size tni_size_of_function(tni_atom_kind kind, tni_size left, tni_size right) {
  if (left == TNI_SIZE_UNKNOWN || right == TNI_SIZE_UNKNOWN) return TNI_SIZE_UNKNOWN;
  if (left == TNI_SIZE_INVALID || right == TNI_SIZE_INVALID) return TNI_SIZE_INVALID;
  tni_atom atom = {kind, left, right, {""}};
  tni_text text = tni_text_in(atom.printed.text, sizeof atom.printed.text);
  tni_text_add(&text, "%s(%s,%s)", kind == TNI_QUOTIENT ? "div" : "min", tni_size_phrase(left).text,
               tni_size_phrase(right).text);
  return tni_text_is_whole(&text) ? tni_size_of_atom(&atom) : TNI_SIZE_UNKNOWN;
}

void tni_polynomial_spoil(tni_polynomial *sum, tni_size failure) {
  if (failure && sum->failure != TNI_SIZE_INVALID) sum->failure = failure;
}

static int compare_atoms(const tni_term *a, const tni_term *b) {
  for (int i = 0; i < TNI_MAX_DEGREE; i++)
    if (a->atoms[i] != b->atoms[i]) return a->atoms[i] - b->atoms[i];
  return 0;
}

void tni_polynomial_add_term(tni_polynomial *sum, tni_term added) {
  if (added.coefficient == 0) return;
  int64_t at = 0;
  while (at < sum->count && compare_atoms(&sum->terms[at], &added) > 0)
    at++;
  tni_term *slot = sum->terms + at;
  size_t later = (size_t)(sum->count - at);
  if (later && compare_atoms(slot, &added) == 0) {
    slot->coefficient = tni_size_add(slot->coefficient, added.coefficient);
    if (!tni_is_number(slot->coefficient)) tni_polynomial_spoil(sum, TNI_SIZE_INVALID);
    if (slot->coefficient != 0) return;
    memmove(slot, slot + 1, (later - 1) * sizeof *slot);
    sum->terms[--sum->count] = (tni_term){0};
  } else if (sum->count < TNI_MAX_TERMS) {
    memmove(slot + 1, slot, later * sizeof *slot);
    *slot = added;
    sum->count++;
  } else {
    tni_polynomial_spoil(sum, TNI_SIZE_UNKNOWN);
  }
}

void tni_polynomial_add_scaled(tni_polynomial *sum, const tni_term *factor,
                               const tni_polynomial *other) {
  tni_polynomial_spoil(sum, other->failure);
  for (int64_t i = 0; i < other->count && !sum->failure; i++) {
    tni_term product = {.coefficient =
                            tni_size_multiply(factor->coefficient, other->terms[i].coefficient)};
    const tni_atom_id *a = factor->atoms;
    const tni_atom_id *b = other->terms[i].atoms;
    for (int at = 0; at < TNI_MAX_DEGREE; at++)
      product.atoms[at] = *a > *b ? *a++ : *b++;
    if (product.atoms[TNI_MAX_DEGREE - 1]) tni_polynomial_spoil(sum, TNI_SIZE_UNKNOWN);
    if (!tni_is_number(product.coefficient)) tni_polynomial_spoil(sum, TNI_SIZE_INVALID);
    if (!sum->failure) tni_polynomial_add_term(sum, product);
  }
}

void tni_polynomial_add_product(tni_polynomial *sum, const tni_polynomial *a,
                                const tni_polynomial *b) {
  tni_polynomial_spoil(sum, a->failure);
  tni_polynomial_spoil(sum, b->failure);
  for (int64_t i = 0; i < a->count; i++)
    tni_polynomial_add_scaled(sum, &a->terms[i], b);
}
