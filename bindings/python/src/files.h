/* Opening, reading and saving files of tensors, without the GIL. */
#ifndef TNPY_FILES_H
#define TNPY_FILES_H

#include "stable_abi.h"

bool tnpy_files_init(PyObject *module);

#endif
