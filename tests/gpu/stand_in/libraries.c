#include "libraries.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tensor/half.h"

/* For tests to read. */
EXPORTED int stand_in_real_calls;

int use_workspace(void *workspace, size_t bytes) {
  if (bytes < WORKSPACE_BYTES || (uintptr_t)workspace % 256)
    return refuse("the workspace is too small, or not aligned to 256 bytes");
  char *room = device_bytes((uintptr_t)workspace, bytes);
  TRY(!room);
  memset(room, 0xFF, bytes);
  return 0;
}

char *device_elements(const void *pointer, tn_dtype dtype, int64_t count) {
  return device_bytes((uintptr_t)pointer, (size_t)(count * tni_element_bytes(dtype)));
}

double load_element(const char *elements, tn_dtype dtype, int64_t at) {
  switch (dtype) {
  case TN_FLOAT16: return tni_float16_widen(((const uint16_t *)elements)[at]);
  case TN_BFLOAT16: return tni_bfloat16_widen(((const uint16_t *)elements)[at]);
  case TN_FLOAT32: return ((const float *)elements)[at];
  default: return ((const double *)elements)[at];
  }
}

void store_element(char *elements, tn_dtype dtype, int64_t at, double value) {
  switch (dtype) {
  case TN_FLOAT16: ((uint16_t *)elements)[at] = tni_float16_narrow((float)value); break;
  case TN_BFLOAT16: ((uint16_t *)elements)[at] = tni_bfloat16_narrow((float)value); break;
  case TN_FLOAT32: ((float *)elements)[at] = (float)value; break;
  default: ((double *)elements)[at] = value;
  }
}

any_function *real_function(const char *library, const char *name) {
  char variable[64];
  snprintf(variable, sizeof variable, "TENON_STAND_IN_REAL_%s", library);
  const char *path = getenv(variable);
  if (!path) return NULL;
  void *loaded = dlopen(path, RTLD_NOW | RTLD_LOCAL), *symbol = loaded ? dlsym(loaded, name) : NULL;
  if (!symbol) refuse("%s", dlerror());
  any_function *function;
  memcpy(&function, &symbol, sizeof function);
  return function;
}

int noted(const char *function, int status) {
  stand_in_real_calls++;
  return status ? refuse("the real %s gave status %d", function, status) : 0;
}
