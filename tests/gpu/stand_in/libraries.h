/* What the stand-ins for cuBLASLt and cuDNN share. They sum in float64. */
#ifndef TENON_TESTS_STAND_IN_LIBRARIES_H
#define TENON_TESTS_STAND_IN_LIBRARIES_H

#include "stand_in.h"

/* What every algorithm asks for, and spoils. */
enum { WORKSPACE_BYTES = 4096 };

int use_workspace(void *workspace, size_t bytes);

/* Where `count` elements at a pointer of the device's are kept. NULL after a refusal. */
char *device_elements(const void *pointer, tn_dtype dtype, int64_t count);

double load_element(const char *elements, tn_dtype dtype, int64_t at);
void store_element(char *elements, tn_dtype dtype, int64_t at, double value);

/* Descriptors need no GPU. So if TENON_STAND_IN_REAL_`library` names NVIDIA's own, each call on one
 * is made there too, and must succeed. This gives its status, or else 0. */
#define ALSO_IN(library, function, ...)                                                            \
  (real_function(library, #function)                                                               \
       ? noted(#function,                                                                          \
               ((__typeof__(function) *)real_function(library, #function))(__VA_ARGS__))           \
       : 0)

typedef void any_function(void);
any_function *real_function(const char *library, const char *name);
int noted(const char *function, int status);

#endif
