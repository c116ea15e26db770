/* Between the stand-in and a kernel that it has compiled. Both C and C++ read this. */
#ifndef TENON_TESTS_STAND_IN_HOOKS_H
#define TENON_TESTS_STAND_IN_HOOKS_H

typedef struct stand_in_place {
  unsigned x, y;
} stand_in_place;

typedef struct stand_in_kernel {
  /* The kernel gives these. */
  void (*run)(const void *parameter);
  unsigned long parameter_bytes;
  char *shared_start, *shared_end;
  /* The stand-in gives these. `fail` does not return. */
  stand_in_place thread, block, grid;
  void *(*reach)(unsigned long long address, long long at, long long bytes);
  void (*touch_shared)(const char *element, unsigned long bytes);
  void (*barrier)(const void *site);
  unsigned long long (*shuffle)(unsigned long long bits, int apart, const void *site);
  void (*fail)(const char *format, ...);
} stand_in_kernel;

#endif
