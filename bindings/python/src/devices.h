/* The functions of tenon/device.h. */
#ifndef TNPY_DEVICES_H
#define TNPY_DEVICES_H

#include "stable_abi.h"

bool tnpy_devices_init(PyObject *module);

#endif
