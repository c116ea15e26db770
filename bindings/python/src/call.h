/* Calling the table's operators, without the GIL while their work is long. */
#ifndef TNPY_CALL_H
#define TNPY_CALL_H

#include "stable_abi.h"

/* Calls `op` with `positional` objects, followed by one for each of `names`, a tuple or NULL. */
PyObject *tnpy_call(const tn_op *op, bool as_method, PyObject *const *objects,
                    Py_ssize_t positional, PyObject *names);

/* An operator that Python's syntax or protocols stand for, looked up when first used. */
typedef struct tnpy_entry {
  const char *name;
  const tn_op *op;
} tnpy_entry;

const tn_op *tnpy_entry_resolve(tnpy_entry *entry);

/* Calls `entry` with positional objects. */
static inline PyObject *tnpy_entry_call(tnpy_entry *entry, PyObject *const *objects,
                                        Py_ssize_t count) {
  const tn_op *op = entry->op ? entry->op : tnpy_entry_resolve(entry);
  return op ? tnpy_call(op, false, objects, count, NULL) : NULL;
}

/* Calls an entry that returns one tensor. `keywords` is as for tn_call. */
tn_tensor *tnpy_entry_apply(tnpy_entry *entry, const tn_value *values, const char *const *keywords,
                            int32_t count);

/* The same with positional values written in place. */
#define TNPY_APPLY(entry, ...)                                                                     \
  tnpy_entry_apply(entry, (tn_value[]){__VA_ARGS__}, NULL,                                         \
                   (int32_t)(sizeof((tn_value[]){__VA_ARGS__}) / sizeof(tn_value)))

/* An uninitialised contiguous tensor on the CPU. */
tn_tensor *tnpy_empty(tn_ints sizes, tn_dtype dtype);

/* `tensor` in `dtype`; itself if it has that already. */
tn_tensor *tnpy_cast(tn_tensor *tensor, tn_dtype dtype);

/* The elements of `tensor`, outside any graph. */
tn_tensor *tnpy_detach(tn_tensor *tensor);

#endif
