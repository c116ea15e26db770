/* The copies of elements of the size of the integer type WORD, which are named with NAMED. PAIR, if
 * it is defined, is the type of twice that size. Where a copy goes by vectors, the last may go over
 * part of the one before it. */

static inline __attribute__((always_inline)) void
NAMED(copy_inline)(char *restrict to, int64_t to_step, const char *restrict from, int64_t from_step,
                   int64_t count) {
  typedef WORD __attribute__((may_alias, aligned(1))) word;
  typedef WORD vector __attribute__((vector_size(COPIED_BYTES), may_alias, aligned(1)));
  enum { SIZE = sizeof(WORD), LANES = COPIED_BYTES / SIZE, LONGEST_INLINE = 512 / SIZE };
  word *restrict written = (word *)to;
  const word *restrict read = (const word *)from;
  int64_t last = count - LANES;
  bool in_vectors = to_step == SIZE && last >= 0;
  if (in_vectors && from_step == SIZE && count > LONGEST_INLINE) {
    memcpy(to, from, (size_t)count * SIZE);
  } else if (in_vectors && from_step == SIZE) {
    for (int64_t at = 0; at < last; at += LANES) {
      *(vector *)(written + at) = *(const vector *)(read + at);
      __asm__(""); /* or the compiler makes this a call of memcpy, whose set-up costs more */
    }
    *(vector *)(written + last) = *(const vector *)(read + last);
  } else if (in_vectors && from_step == 0) {
    vector repeated = (vector){0} + *read;
#pragma GCC unroll 2
    for (int64_t at = 0; at < last; at += LANES)
      *(vector *)(written + at) = repeated;
    *(vector *)(written + last) = repeated;
  } else if (in_vectors && from_step == -SIZE) {
    for (int64_t next = 0; next < count; next += LANES) {
      int64_t at = next < last ? next : last;
      TNI_INDEPENDENT for (int64_t k = 0; k < LANES; k++) written[at + k] = read[-at - k];
    }
  } else {
    int64_t at = 0;
#ifdef PAIR
    /* Every other element is the low half of a pair. Nothing need follow the last. */
    typedef PAIR __attribute__((may_alias, aligned(1))) pair;
    for (; in_vectors && from_step == 2 * SIZE && at < last; at += LANES)
      TNI_INDEPENDENT for (int64_t k = 0; k < LANES; k++) written[at + k] =
          (WORD)((const pair *)from)[at + k];
#endif
#pragma GCC unroll 4
    for (; at < count; at++)
      *(word *)(to + at * to_step) = *(const word *)(from + at * from_step);
  }
}

static void NAMED(copy)(char *to, int64_t to_step, const char *from, int64_t from_step,
                        int64_t count) {
  NAMED(copy_inline)(to, to_step, from, from_step, count);
}

static void NAMED(copy_plane)(char *to, const int64_t *to_steps, const char *from,
                              const int64_t *from_steps, int64_t length, int64_t rows) {
  const int64_t to_row = to_steps[1], from_row = from_steps[1], size = sizeof(WORD);
  bool is_short = length * size < COPIED_BYTES || to_steps[0] != size;
  if (is_short && length < rows && length < 16) {
    for (int64_t at = 0; at < length; at++)
      NAMED(copy)(to + at * to_steps[0], to_row, from + at * from_steps[0], from_row, rows);
  } else if (!is_short && from_steps[0] == size) {
    for (int64_t row = 0; row < rows; row++)
      NAMED(copy_inline)(to + row * to_row, size, from + row * from_row, size, length);
  } else if (!is_short && from_steps[0] == 0) {
    for (int64_t row = 0; row < rows; row++)
      NAMED(copy_inline)(to + row * to_row, size, from + row * from_row, 0, length);
  } else {
    for (int64_t row = 0; row < rows; row++)
      NAMED(copy)(to + row * to_row, to_steps[0], from + row * from_row, from_steps[0], length);
  }
}

#undef WORD
#undef PAIR
#undef NAMED
