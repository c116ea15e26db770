#include "failure.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void fail(int status, const char *format, ...) {
  (void)fflush(stdout);
  (void)fputs("tenon: ", stderr);
  va_list arguments;
  va_start(arguments, format);
  (void)vfprintf(stderr, format, arguments);
  va_end(arguments);
  (void)fputc('\n', stderr);
  exit(status);
}

tn_tensor *checked(tn_tensor *tensor) {
  if (tn_tensor_error(tensor)) fail(FAILURE, "%s", tn_error_message(tn_tensor_error(tensor)));
  return tensor;
}

void *allocate(size_t bytes) {
  void *block = calloc(1, bytes ? bytes : 1);
  if (!block) fail(FAILURE, "out of memory");
  return block;
}
