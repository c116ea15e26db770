/* Running a launch. Each lane is a fiber, which runs from one barrier to the next. Groups and lanes
 * go from the last to the first, since a kernel that counts on an order will count on the other. */
#include <setjmp.h>
#include <stdio.h>
#include <time.h>
#include <ucontext.h>

#include "shared_memory.h"

enum { STACK_BYTES = 128 << 10, WARP_LANES = 32 };

typedef enum stop { AT_END, AT_BARRIER, AT_SHUFFLE } stop;

/* About what it takes to optimise a kernel. */
static const double PATIENCE_SECONDS = 0.25;

typedef struct fiber {
  jmp_buf place;
  stop stop;
  const void *site;
  int apart; /* in a shuffle */
  uint64_t given, taken;
} fiber;

typedef struct window {
  uint64_t address;
  char *start;
  long long bytes;
} window;

static stand_in_kernel *kernel;
static const tni_launch *launch;
static window windows[TNI_MOST_SLOTS];
static int window_count;
static fiber fibers[TNI_GROUP_LANES];
static jmp_buf scheduler, failure;
static bool has_fibers;

_Noreturn static void fail(const char *format, ...) {
  char what[800];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(what, sizeof what, format, arguments);
  va_end(arguments);
  refuse("%s, in lane %u of group %llu", what, kernel->thread.x,
         (unsigned long long)kernel->block.y * kernel->grid.x + kernel->block.x);
  _longjmp(failure, 1);
}

/* The launch does not say how many slots it has, so they are opened as they are needed. */
static const window *window_at(uint64_t address) {
  for (int slot = 0; slot < TNI_MOST_SLOTS; slot++) {
    if (slot == window_count) {
      const tni_stretch *stretch = &launch->stretches[slot];
      uint64_t first = (uintptr_t)stretch->buffer + stretch->start;
      windows[window_count++] =
          (window){first, device_bytes(first, stretch->bytes), (long long)stretch->bytes};
    }
    if (!windows[slot].start) break;
    if (windows[slot].address == address) return &windows[slot];
  }
  fail("%#llx is not the address of a tensor", (unsigned long long)address);
}

static void *reach(unsigned long long address, long long at, long long bytes) {
  const window *window = window_at(address);
  if (at < 0 || at >= window->bytes || (at + 1) * bytes > window->bytes)
    fail("element %lld is outside the %lld of tensor memory %d", at, window->bytes / bytes,
         (int)(window - windows));
  return window->start + at * bytes;
}

static void pause_lane(stop stop, const void *site) {
  fiber *self = &fibers[kernel->thread.x];
  self->stop = stop;
  self->site = site;
  if (!_setjmp(self->place)) _longjmp(scheduler, 1);
}

static void barrier(const void *site) {
  pause_lane(AT_BARRIER, site);
}

static unsigned long long shuffle(unsigned long long bits, int apart, const void *site) {
  if (apart < 0 || apart >= WARP_LANES) fail("a shuffle reaches %d lanes, out of its warp", apart);
  fiber *self = &fibers[kernel->thread.x];
  self->given = bits;
  self->apart = apart;
  pause_lane(AT_SHUFFLE, site);
  return self->taken;
}

static void serve(void) {
  for (;;) {
    pause_lane(AT_END, NULL);
    kernel->run(launch->words);
  }
}

/* A context gives it a stack, but changing contexts makes a system call, so jumps do the rest. */
static void start_fiber(unsigned lane) {
  static char stacks[TNI_GROUP_LANES][STACK_BYTES];
  static ucontext_t context;
  getcontext(&context);
  context.uc_stack = (stack_t){.ss_sp = stacks[lane], .ss_size = STACK_BYTES};
  makecontext(&context, serve, 0);
  kernel->thread.x = lane;
  if (!_setjmp(scheduler)) setcontext(&context);
}

static void resume(fiber *lane) {
  if (!_setjmp(scheduler)) _longjmp(lane->place, 1);
}

static void expect_together(const fiber *one, const fiber *other) {
  if (one->stop == other->stop && one->site == other->site) return;
  fail(one->stop == AT_SHUFFLE || other->stop == AT_SHUFFLE
           ? "not all lanes of a warp reach the same shuffle"
           : "not all lanes reach the same barrier");
}

/* Up to a barrier or the end. */
static void run_warp(unsigned first, bool has_barriers) {
  const fiber *last = &fibers[first + WARP_LANES - 1];
  bool has_shared = kernel->shared_end - kernel->shared_start > 1;
  for (;;) {
    for (unsigned lane = first + WARP_LANES; lane-- > first;) {
      kernel->thread.x = lane;
      if (has_barriers)
        resume(&fibers[lane]);
      else
        kernel->run(launch->words);
      const char *mistake = has_shared ? shared_settle(lane) : NULL;
      if (mistake) fail("%s", mistake);
      expect_together(&fibers[lane], last);
    }
    if (last->stop != AT_SHUFFLE) return;
    for (unsigned lane = first; lane < first + WARP_LANES; lane++)
      fibers[lane].taken = fibers[lane ^ (unsigned)fibers[lane].apart].given;
  }
}

static void run_group(bool has_barriers) {
  const fiber *last = &fibers[TNI_GROUP_LANES - 1];
  shared_begin_group(kernel);
  do {
    for (int first = TNI_GROUP_LANES - WARP_LANES; first >= 0; first -= WARP_LANES) {
      run_warp((unsigned)first, has_barriers);
      expect_together(&fibers[first], last);
    }
    shared_pass_barrier();
  } while (last->stop == AT_BARRIER);
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void adopt(module *module, stand_in_place grid) {
  if (!module->is_optimised && module->seconds > PATIENCE_SECONDS) {
    stand_in_kernel *faster = load_kernel(&module->image, true);
    if (faster) module->kernel = faster;
    module->is_optimised = true;
  }
  kernel = module->kernel;
  kernel->grid = grid;
  kernel->reach = reach;
  kernel->touch_shared = shared_touch;
  kernel->barrier = barrier;
  kernel->shuffle = shuffle;
  kernel->fail = fail;
}

static void run_groups(module *module, stand_in_place grid) {
  adopt(module, grid);
  for (unsigned lane = 0; lane < TNI_GROUP_LANES && !has_fibers; lane++)
    start_fiber(lane);
  has_fibers = true;
  double since = now();
  for (uint64_t group = (uint64_t)grid.x * grid.y; group-- > 0;) {
    kernel->block = (stand_in_place){(unsigned)(group % grid.x), (unsigned)(group / grid.x)};
    run_group(module->image.has_barriers);
    if (module->is_optimised || group % 8) continue;
    module->seconds += now() - since;
    adopt(module, grid);
    since = now();
  }
}

int run_grid(module *module, const tni_launch *given, stand_in_place grid) {
  if (module->kernel->shared_end - module->kernel->shared_start > MOST_SHARED_BYTES)
    return refuse("a kernel may declare at most %d bytes of shared memory", MOST_SHARED_BYTES);
  launch = given;
  window_count = 0;
  if (_setjmp(failure)) {
    has_fibers = false;
    return REFUSED;
  }
  run_groups(module, grid);
  return 0;
}
