/* What the library notes of the public ways to read a tensor. */
#ifndef TENON_TENSOR_ACCESSORS_H
#define TENON_TENSOR_ACCESSORS_H

#include <stdint.h>

/* How often this thread has been handed floating or complex elements, or their address. No gradient
 * follows what it computes from those. */
extern _Thread_local uint64_t tni_element_reads;

#endif
