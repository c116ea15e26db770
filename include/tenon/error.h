/* Errors. The library never aborts, exits or prints: every failure becomes a tn_error. */
#ifndef TENON_ERROR_H
#define TENON_ERROR_H

#include <tenon/export.h>

typedef enum tn_status {
  TN_OK = 0,
  TN_ERROR_ARGUMENT = 1,   /* a missing, unknown or wrongly typed argument */
  TN_ERROR_VALUE = 2,      /* an argument of the right type, with a value that is not allowed */
  TN_ERROR_SHAPE = 3,      /* sizes or axis names that do not fit, or a size that overflows */
  TN_ERROR_DTYPE = 4,      /* a dtype that the operator does not take */
  TN_ERROR_INDEX = 5,      /* an axis or index out of range */
  TN_ERROR_ARITHMETIC = 6, /* integer division by zero */
  TN_ERROR_AUTOGRAD = 7,   /* a gradient that cannot be recorded or computed */
  TN_ERROR_DEVICE = 8,     /* an unknown device, or tensors on different ones */
  TN_ERROR_MEMORY = 9,
  TN_ERROR_DEFINITION = 10, /* a mistake in the text of an operator */
  TN_ERROR_MATRIX = 11,     /* a matrix that cannot be factorised, such as a singular one */
  TN_ERROR_FILE = 12,       /* a file that cannot be read or written, or is not what it should be */
  TN_ERROR_CALLBACK = 13    /* a failure in the user's own code, for which no other status fits */
} tn_status;

/* Immutable and reference-counted. */
typedef struct tn_error tn_error;

/* An error for a callback to return, with a copy of `message`. Never NULL. */
TN_API tn_error *tn_error_new(tn_status status, const char *message);

/* TN_OK for NULL. */
TN_API tn_status tn_error_status(const tn_error *error);

/* UTF-8 that lives as long as `error`; "" for NULL. It is one line, except that a mistake in the
 * text of an operator is followed by the line that it is in, and a caret. */
TN_API const char *tn_error_message(const tn_error *error);

/* Gives up an error that a function handed over. Accepts NULL. */
TN_API void tn_error_release(tn_error *error);

#endif
