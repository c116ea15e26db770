/* Tensors to and from DLPack capsules. */
#ifndef TNPY_DLPACK_H
#define TNPY_DLPACK_H

#include "stable_abi.h"

bool tnpy_dlpack_init(PyObject *module);

#endif
