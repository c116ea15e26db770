#include "failure.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void fail(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fputs("gpt2: ", stderr);
  vfprintf(stderr, format, arguments);
  fputc('\n', stderr);
  va_end(arguments);
  exit(EXIT_FAILURE);
}

void check(const tn_scope *scope) {
  if (tn_scope_error(scope)) fail("%s", tn_error_message(tn_scope_error(scope)));
}

void flush_output(void) {
  if (fflush(stdout) || ferror(stdout)) fail("cannot write the output: %s", strerror(errno));
}

void *allocate(size_t count, size_t item_bytes) {
  void *items = calloc(count ? count : 1, item_bytes);
  if (!items) fail("out of memory");
  return items;
}

void *resize(void *items, size_t count, size_t item_bytes) {
  items = reallocarray(items, count ? count : 1, item_bytes);
  if (!items) fail("out of memory");
  return items;
}

char *formatted(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text;
  if (vasprintf(&text, format, arguments) < 0) fail("out of memory");
  va_end(arguments);
  return text;
}
