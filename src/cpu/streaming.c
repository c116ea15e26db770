#include "cpu/streaming.h"

#include <string.h>

/* On Zen 3, with 32 MB of cache, streaming loses on a result of 16 MB and gains from this on. */
enum { SMALLEST_STREAM = 32 << 20, SHORTEST_ROW = 1024, LINE = 64 };

#if defined(__x86_64__)
#include <emmintrin.h>

enum { CAN_STREAM = true };

static void stream_line(char *to, const char *from) {
#pragma GCC unroll 4
  for (int k = 0; k < 4; k++)
    _mm_stream_si128((__m128i *)to + k, _mm_loadu_si128((const __m128i *)from + k));
}

void tni_finish_streaming(void) {
  _mm_sfence();
}
#else
/* Arm's cores notice by themselves that whole lines are being written. */
enum { CAN_STREAM = false };

static void stream_line(char *to, const char *from) {
  memcpy(to, from, LINE);
}

void tni_finish_streaming(void) {
}
#endif

bool tni_should_stream(const tni_walk *walk, int32_t array) {
  int64_t bytes = tni_element_bytes(walk->dtypes[array]);
  bool streams = CAN_STREAM && walk->count * bytes >= SMALLEST_STREAM &&
                 walk->steps[array][0] == bytes && walk->sizes[0] * bytes >= SHORTEST_ROW;
  for (int32_t other = array + 1; other < walk->arrays && streams; other++)
    streams = walk->data[other] != walk->data[array];
  return streams;
}

void tni_stream(char *to, int64_t to_step, const char *from, int64_t from_step, int64_t count) {
  (void)from_step;
  size_t bytes = (size_t)(count * to_step);
  size_t at = -(uintptr_t)to % LINE;
  if (at > bytes) at = bytes;
  if (at > 0) memcpy(to, from, at);
  for (; at + LINE <= bytes; at += LINE)
    stream_line(to + at, from + at);
  if (at < bytes) memcpy(to + at, from + at, bytes - at);
}
