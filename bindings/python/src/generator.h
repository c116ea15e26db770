/* tenon.Generator. */
#ifndef TNPY_GENERATOR_H
#define TNPY_GENERATOR_H

#include "stable_abi.h"

/* Whether `object` is a generator. If so, stores it in `*generator`: NULL for the default one. */
bool tnpy_generator_read(PyObject *object, tn_generator **generator);

bool tnpy_generator_init(PyObject *module);

#endif
