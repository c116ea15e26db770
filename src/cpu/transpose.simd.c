/* Shuffles are cheapest within 16 bytes. So a vector is loaded as pieces of that size, from columns
 * that are a piece's elements apart, and every piece is then part of a square of its own. */
#include "cpu/transpose.h"

#include <string.h>

#define INLINE static inline __attribute__((always_inline))

/* Two pieces already keep up with the caches, so AVX-512 has no more. */
#if defined(TNI_ISA_BASELINE)
#define PIECES 1
#define EACH_PIECE(indices, first, count) indices(first, count)
#else
#include <immintrin.h>
#define PIECES 2
#define EACH_PIECE(indices, first, count)                                                          \
  indices(first, 2 * (count)), indices((first) + (count), 2 * (count))
#endif

enum { PIECE_BYTES = 16, VECTOR_BYTES = PIECES * PIECE_BYTES };

typedef uint64_t vector __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t vector_of_4 __attribute__((vector_size(VECTOR_BYTES)));
typedef uint16_t vector_of_2 __attribute__((vector_size(VECTOR_BYTES)));
typedef uint8_t vector_of_1 __attribute__((vector_size(VECTOR_BYTES)));
typedef vector vector_of_8;

/* The indices that interleave half a piece of two vectors, each of `lanes` elements. */
#define PAIRS_8(at, lanes) (at), (at) + (lanes)
#define PAIRS_4(at, lanes) PAIRS_8(at, lanes), PAIRS_8((at) + 1, lanes)
#define PAIRS_2(at, lanes) PAIRS_4(at, lanes), PAIRS_4((at) + 2, lanes)
#define PAIRS_1(at, lanes) PAIRS_2(at, lanes), PAIRS_2((at) + 4, lanes)
#define ZIP(size, half)                                                                            \
  (vector) __builtin_shufflevector((vector_of_##size)a, (vector_of_##size)b,                       \
                                   EACH_PIECE(PAIRS_##size, (half)*8 / (size), 16 / (size)))

INLINE vector zip_low(vector a, vector b, int64_t size) {
  return size == 1 ? ZIP(1, 0) : size == 2 ? ZIP(2, 0) : size == 4 ? ZIP(4, 0) : ZIP(8, 0);
}

INLINE vector zip_high(vector a, vector b, int64_t size) {
  return size == 1 ? ZIP(1, 1) : size == 2 ? ZIP(2, 1) : size == 4 ? ZIP(4, 1) : ZIP(8, 1);
}

INLINE vector load_pieces(const char *from, int64_t step) {
#if PIECES == 1
  (void)step;
  vector piece;
  memcpy(&piece, from, sizeof piece);
  return piece;
#else
  return (vector)_mm256_loadu2_m128i((const __m128i *)(from + step), (const __m128i *)from);
#endif
}

/* Reads a piece of each of a vector's columns, and writes the first `rows` rows of them. */
INLINE void transpose_block(char *to, int64_t to_step, const char *from, int64_t from_step,
                            int64_t rows, int64_t size) {
  const int64_t side = PIECE_BYTES / size;
  vector lines[2][PIECE_BYTES];
#pragma GCC unroll 16
  for (int64_t k = 0; k < side; k++)
    lines[0][k] = load_pieces(from + k * from_step, side * from_step);
  const int rounds = __builtin_ctzll((uint64_t)side);
#pragma GCC unroll 4
  for (int round = 0; round < rounds; round++) {
    const vector *old = lines[round % 2];
#pragma GCC unroll 8
    for (int64_t k = 0; k < side / 2; k++) {
      lines[1 - round % 2][2 * k] = zip_low(old[k], old[k + side / 2], size);
      lines[1 - round % 2][2 * k + 1] = zip_high(old[k], old[k + side / 2], size);
    }
  }
#pragma GCC unroll 16
  for (int64_t k = 0; k < side; k++) {
    vector line = lines[rounds % 2][k];
    if (k < rows) memcpy(to + k * to_step, &line, VECTOR_BYTES);
  }
}

/* The last blocks go over part of those before them. */
INLINE void transpose_blocks(char *to, int64_t to_step, const char *from, int64_t from_step,
                             int64_t rows, int64_t columns, int64_t size) {
  const int64_t height = PIECE_BYTES / size, width = VECTOR_BYTES / size, last = columns - width;
  for (int64_t top = 0; top < rows; top += height) {
    int64_t row = top < rows - height ? top : rows - height;
    char *written = to + row * to_step;
    const char *read = from + row * size;
    for (int64_t column = 0; column < last; column += width)
      transpose_block(written + column * size, to_step, read + column * from_step, from_step,
                      height, size);
    transpose_block(written + last * size, to_step, read + last * from_step, from_step, height,
                    size);
  }
}

INLINE void transpose(char *to, int64_t to_step, const char *from, int64_t from_step, int64_t rows,
                      int64_t columns, int64_t size) {
  const int64_t height = PIECE_BYTES / size, width = VECTOR_BYTES / size;
  if (rows >= height && columns >= width) {
    transpose_blocks(to, to_step, from, from_step, rows, columns, size);
    return;
  }
  /* Short columns without gaps, such as pixels, are read on into those that follow. */
  int64_t done = 0;
  for (; from_step == rows * size && (done + width - 1) * rows + height <= columns * rows &&
         rows < height;
       done += width)
    transpose_block(to + done * size, to_step, from + done * from_step, from_step, rows, size);
  for (int64_t row = 0; row < rows; row++)
    for (int64_t column = done; column < columns; column++)
      memcpy(to + row * to_step + column * size, from + column * from_step + row * size,
             (size_t)size);
}

#define DEFINE_TRANSPOSER(size)                                                                    \
  static void transpose_##size(char *to, int64_t to_step, const char *from, int64_t from_step,     \
                               int64_t rows, int64_t columns) {                                    \
    transpose(to, to_step, from, from_step, rows, columns, size);                                  \
  }

DEFINE_TRANSPOSER(1)
DEFINE_TRANSPOSER(2)
DEFINE_TRANSPOSER(4)
DEFINE_TRANSPOSER(8)
DEFINE_TRANSPOSER(16)

const tni_transposer_table TNI_PER_ISA(tni_transposers) = {transpose_1, transpose_2, transpose_4,
                                                           transpose_8, transpose_16};
