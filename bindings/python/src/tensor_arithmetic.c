/* Python's arithmetic and comparison operators, each of which is a name in the table. */
#include "call.h"
#include "number.h"
#include "tensor.h"

static inline bool is_operand(PyObject *object) {
  return tnpy_is_tensor(object) || tnpy_number_dtype(object) != TN_NO_DTYPE;
}

static inline PyObject *binary(tnpy_entry *entry, PyObject *left, PyObject *right) {
  if (!is_operand(left) || !is_operand(right)) return Py_NewRef(Py_NotImplemented);
  return tnpy_entry_call(entry, (PyObject *[]){left, right}, 2);
}

#define UNARY(table_name)                                                                          \
  static PyObject *slot_##table_name(PyObject *self) {                                             \
    static tnpy_entry entry = {.name = #table_name};                                               \
    return tnpy_entry_call(&entry, &self, 1);                                                      \
  }

#define BINARY(table_name)                                                                         \
  static PyObject *slot_##table_name(PyObject *left, PyObject *right) {                            \
    static tnpy_entry entry = {.name = #table_name};                                               \
    return binary(&entry, left, right);                                                            \
  }

#define BINARY_AND_IN_PLACE(table_name) BINARY(table_name) BINARY(table_name##_)

UNARY(neg)
UNARY(positive)
UNARY(abs)
UNARY(bitwise_not)
BINARY(matmul)
BINARY_AND_IN_PLACE(add)
BINARY_AND_IN_PLACE(sub)
BINARY_AND_IN_PLACE(mul)
BINARY_AND_IN_PLACE(div)
BINARY_AND_IN_PLACE(floor_divide)
BINARY_AND_IN_PLACE(remainder)
BINARY_AND_IN_PLACE(pow)
BINARY_AND_IN_PLACE(bitwise_and)
BINARY_AND_IN_PLACE(bitwise_or)
BINARY_AND_IN_PLACE(bitwise_xor)
BINARY_AND_IN_PLACE(bitwise_left_shift)
BINARY_AND_IN_PLACE(bitwise_right_shift)

static PyObject *power(PyObject *base, PyObject *exponent, PyObject *modulus) {
  return modulus == Py_None ? slot_pow(base, exponent) : Py_NewRef(Py_NotImplemented);
}

static PyObject *power_in_place(PyObject *base, PyObject *exponent, PyObject *modulus) {
  return modulus == Py_None ? slot_pow_(base, exponent) : Py_NewRef(Py_NotImplemented);
}

static PyObject *compare(PyObject *self, PyObject *other, int relation) {
  static tnpy_entry entries[] = {
      [Py_LT] = {.name = "lt"}, [Py_LE] = {.name = "le"}, [Py_EQ] = {.name = "eq"},
      [Py_NE] = {.name = "ne"}, [Py_GT] = {.name = "gt"}, [Py_GE] = {.name = "ge"},
  };
  return binary(&entries[relation], self, other);
}

static int contains(PyObject *self, PyObject *element) {
  static tnpy_entry eq = {.name = "eq"};
  static tnpy_entry any = {.name = "any"};
  PyObject *matches = tnpy_entry_call(&eq, (PyObject *[]){self, element}, 2);
  PyObject *found = matches ? tnpy_entry_call(&any, &matches, 1) : NULL;
  int truth = found ? PyObject_IsTrue(found) : -1;
  Py_XDECREF(matches);
  Py_XDECREF(found);
  return truth;
}

static const PyType_Slot slots[] = {
    {Py_nb_negative, slot_neg},
    {Py_nb_positive, slot_positive},
    {Py_nb_absolute, slot_abs},
    {Py_nb_invert, slot_bitwise_not},
    {Py_nb_matrix_multiply, slot_matmul},
    {Py_nb_add, slot_add},
    {Py_nb_inplace_add, slot_add_},
    {Py_nb_subtract, slot_sub},
    {Py_nb_inplace_subtract, slot_sub_},
    {Py_nb_multiply, slot_mul},
    {Py_nb_inplace_multiply, slot_mul_},
    {Py_nb_true_divide, slot_div},
    {Py_nb_inplace_true_divide, slot_div_},
    {Py_nb_floor_divide, slot_floor_divide},
    {Py_nb_inplace_floor_divide, slot_floor_divide_},
    {Py_nb_remainder, slot_remainder},
    {Py_nb_inplace_remainder, slot_remainder_},
    {Py_nb_power, power},
    {Py_nb_inplace_power, power_in_place},
    {Py_nb_and, slot_bitwise_and},
    {Py_nb_inplace_and, slot_bitwise_and_},
    {Py_nb_or, slot_bitwise_or},
    {Py_nb_inplace_or, slot_bitwise_or_},
    {Py_nb_xor, slot_bitwise_xor},
    {Py_nb_inplace_xor, slot_bitwise_xor_},
    {Py_nb_lshift, slot_bitwise_left_shift},
    {Py_nb_inplace_lshift, slot_bitwise_left_shift_},
    {Py_nb_rshift, slot_bitwise_right_shift},
    {Py_nb_inplace_rshift, slot_bitwise_right_shift_},
    {Py_tp_richcompare, compare},
    {Py_sq_contains, contains},
    {0},
};

const tnpy_tensor_part tnpy_arithmetic_part = {.slots = slots};
