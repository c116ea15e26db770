/* The safetensors format: the length of the header in 8 bytes; the header, a JSON object that gives
 * each tensor's dtype, shape and offsets; and the elements, little-endian, row-major and without
 * gaps. */
#ifndef TENON_IO_SAFETENSORS_H
#define TENON_IO_SAFETENSORS_H

#include "io/format.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "elements are used as the file has them");

#define TNI_METADATA_KEY "__metadata__"
enum { TNI_HEADER_AT = 8 };

extern const tni_format tni_safetensors_format;

/* NULL for one that the format lacks. */
extern const char *const tni_safetensors_dtypes[TNI_DTYPE_END];

tn_error *tni_safetensors_check(const tn_dict *tensors);
tn_error *tni_safetensors_write(const tn_dict *tensors, const tn_save_options *options,
                                tni_writer *writer);

#endif
