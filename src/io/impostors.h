/* What users find in the place of a file of tensors. */
#ifndef TENON_IO_IMPOSTORS_H
#define TENON_IO_IMPOSTORS_H

#include "io/raw_file.h"

/* Fails, saying what the file is, if its start is that of something known. */
tn_error *tni_refuse_impostor(const tni_raw_file *raw);

/* The most that can be said of any other. */
TNI_MAKES_ERROR tn_error *tni_refuse_stranger(const tni_raw_file *raw);

#endif
