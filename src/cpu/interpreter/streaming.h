/* Writing to memory past the caches, which spares reading each line first. */
#ifndef TENON_CPU_INTERPRETER_STREAMING_H
#define TENON_CPU_INTERPRETER_STREAMING_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#if defined(__x86_64__)
#include <emmintrin.h>

static inline bool tni_can_stream_to(const char *memory) {
  return (uintptr_t)memory % 64 == 0;
}

/* Copies a block from a register. `memory` starts a cache line, unless `bytes` is less than one. */
static inline void tni_stream(char *memory, const char *block, size_t bytes) {
  size_t at = 0;
  for (; at + 64 <= bytes; at += 64)
#pragma GCC unroll 4
    for (size_t part = at; part < at + 64; part += sizeof(__m128i))
      _mm_stream_si128((__m128i *)(memory + part), _mm_load_si128((const __m128i *)(block + part)));
  if (at < bytes) memcpy(memory + at, block + at, bytes - at);
}

/* Until then, other threads may not see what was streamed. */
static inline void tni_end_streams(void) {
  _mm_sfence();
}
#else
static inline bool tni_can_stream_to(const char *memory) {
  (void)memory;
  return false;
}

static inline void tni_stream(char *memory, const char *block, size_t bytes) {
  memcpy(memory, block, bytes);
}

static inline void tni_end_streams(void) {
}
#endif

#endif
