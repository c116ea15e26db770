/* The largest of unsigned WORDs, once the bits in `flip` are inverted. Those make the same loops
 * serve signed elements, and the smallest. NAMED(name) gives the names. */
#define WORDS (TNI_PART_BYTES / (int64_t)sizeof(WORD))

TNI_INLINE WORD NAMED(larger)(WORD best, WORD element, WORD flip) {
  WORD flipped = element ^ flip;
  return best > flipped ? best : flipped;
}

/* Of `width` adjacent elements. The last round may go over part of the one before it. */
static WORD NAMED(largest_in_row)(const WORD *row, int64_t width, WORD flip) {
  WORD lanes[WORDS] = {0}, best = 0;
  for (int64_t at = 0; at < width && width < WORDS; at++)
    best = NAMED(larger)(best, row[at], flip);
  for (int64_t at = 0; at < width && width >= WORDS; at += WORDS) {
    const WORD *round = row + (at < width - WORDS ? at : width - WORDS);
    for (int lane = 0; lane < WORDS; lane++)
      lanes[lane] = NAMED(larger)(lanes[lane], round[lane], flip);
  }
  for (int lane = 0; lane < WORDS; lane++)
    best = NAMED(larger)(best, lanes[lane], 0);
  return best ^ flip;
}

/* Of each of `width` columns, at most WORDS. */
static void NAMED(largest_in_columns)(WORD *found, tni_plain_rows input, int64_t count,
                                      int64_t width, WORD flip) {
  WORD lanes[WORDS] = {0}, padded[WORDS] = {0};
  for (int64_t row = 0; row < count; row++, input.data += input.step) {
    const WORD *round = (const WORD *)input.data;
    if (width < WORDS) round = memcpy(padded, round, (size_t)width * sizeof *round);
    for (int lane = 0; lane < WORDS; lane++)
      lanes[lane] = NAMED(larger)(lanes[lane], round[lane], flip);
  }
  for (int lane = 0; lane < WORDS; lane++)
    found[lane] = lanes[lane] ^ flip;
}

#undef WORDS
#undef WORD
#undef NAMED
