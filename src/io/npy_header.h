/* The header of a .npy file: the text of a Python dict that describes the array. */
#ifndef TENON_IO_NPY_HEADER_H
#define TENON_IO_NPY_HEADER_H

#include "tensor/spec.h"

typedef struct tni_npy_header {
  tni_spec spec;
  bool fortran_order;
  bool swapped; /* the bytes are not in this processor's order */
  bool foreign; /* after a failure: nothing is damaged, but no tensor could hold the array */
} tni_npy_header;

tn_error *tni_npy_parse_header(const char *text, tni_npy_header *header);

/* Describes a row-major array in this processor's byte order. */
tn_error *tni_npy_print_header(const tni_spec *spec, tni_text *text);

#endif
