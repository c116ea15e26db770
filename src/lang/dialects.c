#include "lang/dialects.h"

#include <string.h>

bool tni_converts_arguments(const char *name) {
  static const char dialect[] = "mxnet::";
  return strncmp(name, dialect, sizeof dialect - 1) == 0;
}
