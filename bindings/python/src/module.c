/* tenon._core, the extension behind the Python package. Its types are global to the process. */
#include "autograd.h"
#include "buffer.h"
#include "devices.h"
#include "dlpack.h"
#include "dtype.h"
#include "files.h"
#include "function.h"
#include "generator.h"
#include "hooks.h"
#include "inference.h"
#include "mxnet.h"
#include "native.h"
#include "nested.h"
#include "operator.h"
#include "package.h"
#include "runtime.h"
#include "sizes.h"
#include "tensor.h"

static PyModuleDef definition = {
    .m_base = PyModuleDef_HEAD_INIT,
    .m_name = "tenon._core",
    .m_size = -1,
};

PyMODINIT_FUNC PyInit__core(void) {
  PyObject *module = PyModule_Create(&definition);
  if (!module) return NULL;
  if (tnpy_package_init() && tnpy_dtype_init(module) && tnpy_tensor_init(module) &&
      tnpy_generator_init(module) && tnpy_operator_init(module) && tnpy_autograd_init(module) &&
      tnpy_nested_init(module) && tnpy_buffer_init(module) && tnpy_dlpack_init(module) &&
      tnpy_files_init(module) && tnpy_runtime_init(module) && tnpy_devices_init(module) &&
      tnpy_sizes_init(module) && tnpy_inference_init(module) && tnpy_function_init(module) &&
      tnpy_hooks_init(module) && tnpy_native_init(module) && tnpy_mxnet_init(module)) {
    return module;
  }
  Py_DECREF(module);
  return NULL;
}
