/* A stand-in for NVIDIA's libraries, which runs kernels on the host and refuses whatever a GPU
 * might punish. docs/gpu-kernels.md lists its checks. As Tenon does, it takes one caller at a time.
 */
#ifndef TENON_TESTS_STAND_IN_H
#define TENON_TESTS_STAND_IN_H

#include <stdarg.h>
#include <stdbool.h>

#include "gpu/backend.h"
#include "gpu/cuda/abi.h"
#include "hooks.h"

#define EXPORTED __attribute__((visibility("default")))

enum { REFUSED = 1 }; /* CUDA_ERROR_INVALID_VALUE */

#define TRY(call)                                                                                  \
  do {                                                                                             \
    if (call) return REFUSED;                                                                      \
  } while (0)

/* Gives REFUSED, whose text is then this, which also goes to the standard error. */
int refuse(const char *format, ...) TNI_PRINTF(1);
int refuse_with_list(const char *format, va_list arguments);
const char *last_refusal(void);

/* The environment's TENON_STAND_IN_`name`. */
long long setting(const char *name, long long otherwise);

/* Each gives 0 or refuses. The second notes that the stream has work. */
int need_context(void);
int queue_on(const void *stream);

/* Where those bytes of the device are kept. NULL, after a refusal, unless one allocation has all.
 */
char *device_bytes(uint64_t address, size_t bytes);

/* An image is this, and the first member tells machine code from PTX. */
typedef struct image {
  bool is_ptx, has_barriers;
  int architecture;
  char stem[1024]; /* of the paths of its files */
} image;

/* Builds it, unless that is cached. NULL if it does not compile. */
stand_in_kernel *load_kernel(const image *image, bool optimised);

typedef struct module {
  image image;
  stand_in_kernel *kernel;
  bool is_optimised;
  double seconds; /* that it has run for */
} module;

int run_grid(module *module, const tni_launch *given, stand_in_place grid);

#endif
