/* A tensor's place in the gradient graph. */
#include "package.h"
#include "tensor.h"

static PyObject *get_requires_grad(PyObject *self, void *Py_UNUSED(closure)) {
  return PyBool_FromLong(tn_tensor_requires_grad(tnpy_unwrap(self)));
}

static int set_requires_grad(PyObject *self, PyObject *value, void *Py_UNUSED(closure)) {
  if (!value || !PyBool_Check(value)) {
    tnpy_raise_type("requires_grad", "a bool", value ? value : Py_None);
    return -1;
  }
  tn_tensor *same = tnpy_checked(tn_requires_grad_(tnpy_unwrap(self), value == Py_True));
  tn_release(same);
  return same ? 0 : -1;
}

static PyObject *get_grad(PyObject *self, void *Py_UNUSED(closure)) {
  tn_tensor *grad = tn_tensor_grad(tnpy_unwrap(self));
  return grad ? tnpy_wrap(tn_keep(grad)) : Py_NewRef(Py_None);
}

static int set_grad(PyObject *self, PyObject *value, void *Py_UNUSED(closure)) {
  bool clears = !value || value == Py_None;
  if (!clears && !tnpy_is_tensor(value)) {
    tnpy_raise_type("grad", "a tensor or None", value);
    return -1;
  }
  tn_error *error = NULL;
  if (tn_tensor_set_grad(tnpy_unwrap(self), clears ? NULL : tnpy_unwrap(value), &error) == TN_OK) {
    return 0;
  }
  tnpy_raise_error(error);
  return -1;
}

static PyObject *get_is_leaf(PyObject *self, void *Py_UNUSED(closure)) {
  return PyBool_FromLong(tn_tensor_grad_fn(tnpy_unwrap(self)) == NULL);
}

static PyObject *get_grad_fn_name(PyObject *self, void *Py_UNUSED(closure)) {
  return Py_BuildValue("z", tn_tensor_grad_fn(tnpy_unwrap(self)));
}

static PyObject *retain_grad(PyObject *self, PyObject *Py_UNUSED(unused)) {
  tn_error *error = NULL;
  if (tn_tensor_retain_grad(tnpy_unwrap(self), &error) != TN_OK) return tnpy_raise_error(error);
  return Py_NewRef(Py_None);
}

static PyGetSetDef properties[] = {
    {"requires_grad", get_requires_grad, set_requires_grad,
     "Whether operators on this tensor record their gradients.", NULL},
    {"grad", get_grad, set_grad, "The accumulated gradient, or None.", NULL},
    {"is_leaf", get_is_leaf, NULL, "Whether no recorded operator made this tensor.", NULL},
    {"_grad_fn_name", get_grad_fn_name, NULL, NULL, NULL},
    {0},
};

static PyMethodDef methods[] = {
    {"retain_grad", retain_grad, METH_NOARGS,
     "retain_grad($self, /)\n--\n\nHas backward passes fill .grad although this is not a leaf."},
    {0},
};

const tnpy_tensor_part tnpy_autograd_part = {.methods = methods, .properties = properties};
