/* What a kind of GPU supplies: a dialect, memory and launching. */
#ifndef TENON_GPU_BACKEND_H
#define TENON_GPU_BACKEND_H

#include "gpu/offers.h"
#include "gpu/source.h"

struct tni_gpu;

/* What is learnt by opening it. */
typedef struct tni_gpu_facts {
  tni_phrase description;
  int64_t largest_buffer; /* in bytes */
  int64_t most_groups;    /* along the first axis of a grid; the second has at least 65,535 */
  int32_t most_windows;   /* in a kernel */
  uint8_t window_bits;    /* a window has at most two to this many bytes */
  bool is_software;       /* it runs on the host's processor, and wants other tiles */
  bool cuts_loops;        /* short, without a word, once a thread has gone round too often */
} tni_gpu_facts;

/* The part of a buffer that a slot stands for. It starts on a multiple of 256 bytes, and its length
 * is a multiple of 4. */
typedef struct tni_stretch {
  void *buffer;
  size_t start, bytes;
} tni_stretch;

typedef struct tni_launch {
  uint32_t grid[2]; /* in groups; the second axis varies more slowly */
  int32_t word_count;
  uint64_t words[TNI_MOST_WORDS];
  tni_stretch stretches[TNI_MOST_SLOTS];
} tni_launch;

/* One thread at a time calls these, though not always the same one, and `open` comes first. What
 * they are asked for takes effect in that order, but only `read` and `finish` need wait for it. */
typedef struct tni_backend {
  const tni_dialect *dialect;
  tn_error *(*open)(tni_gpu_facts *facts);
  /* `bytes` is a multiple of 256. Want of memory is TN_ERROR_MEMORY. */
  tn_error *(*allocate)(size_t bytes, void **buffer);
  void (*free)(void *buffer); /* which queued work may still use */
  tn_error *(*read)(void *buffer, size_t offset, void *host, size_t bytes);
  /* Starts on a multiple of 4 bytes, and may spoil what follows up to the next. It has done with
   * `host` when it returns. */
  tn_error *(*write)(void *buffer, size_t offset, const void *host, size_t bytes);
  tn_error *(*compile)(const tni_signature *signature, const char *source, void **kernel);
  tn_error *(*launch)(void *kernel, const tni_signature *signature, const tni_launch *launch);
  tn_error *(*finish)(void);
  /* Each may be NULL, and may take buffers from `gpu` to work in. It sets `*taken` if it has queued
   * the work, and otherwise must have written nothing: the planner's kernels then run. */
  tn_error *(*multiply)(struct tni_gpu *gpu, const tni_offered_product *product, bool *taken);
  tn_error *(*convolve)(struct tni_gpu *gpu, const tni_offered_convolution *convolution,
                        bool *taken);
} tni_backend;

extern const tni_backend tni_webgpu_backend, tni_cuda_backend;

#endif
