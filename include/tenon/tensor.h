/* Tensors: making them from memory, reading them, and their lifetime.
 *
 * Arguments are borrowed. A tensor that a function returns is a new reference, which belongs to the
 * innermost open scope of the thread, or to the caller if none is open. A failed call returns an
 * error tensor, never NULL. Accessors borrow, and treat an error tensor or NULL as one with no
 * dtype, no axes and no elements. */
#ifndef TENON_TENSOR_H
#define TENON_TENSOR_H

#include <tenon/error.h>
#include <tenon/value.h>

#define TN_MAX_RANK 16

/* A contiguous tensor that holds a copy of `data`, which is in row-major order. */
TN_API tn_tensor *tn_tensor_copy_of(const void *data, tn_dtype dtype, tn_ints sizes);

typedef void (*tn_deleter)(void *context);

/* A tensor over the caller's memory, with `data` pointing at its first element and aligned for
 * `dtype`. `strides` count elements and may be negative; NULL means row-major. `deleter(context)`,
 * if given, runs exactly once: on whichever thread lets go of the memory last, or before returning
 * if the call fails. */
TN_API tn_tensor *tn_tensor_borrow(void *data, tn_dtype dtype, tn_ints sizes,
                                   const int64_t *strides, tn_deleter deleter, void *context);

/* Adds a reference that no scope owns, and returns `tensor`. */
TN_API tn_tensor *tn_keep(tn_tensor *tensor);

/* Gives up a reference that the caller owns, from any thread. Accepts NULL. */
TN_API void tn_release(tn_tensor *tensor);

/* Gives up a scope's reference early. Does nothing if no open scope of this thread holds one. */
TN_API void tn_drop(tn_tensor *tensor);

/* These give up a list that an operator returned while no scope was open. */
TN_API void tn_release_list(tn_tensors list);
TN_API void tn_release_ints(tn_ints list);

/* The failure that `tensor` stands for, or NULL if it is a real tensor. */
TN_API const tn_error *tn_tensor_error(const tn_tensor *tensor);

TN_API tn_dtype tn_tensor_dtype(const tn_tensor *tensor);
TN_API int32_t tn_tensor_rank(const tn_tensor *tensor);
TN_API int64_t tn_tensor_numel(const tn_tensor *tensor);
TN_API tn_ints tn_tensor_sizes(const tn_tensor *tensor);

/* The size of one axis, given by name or counted from the end if negative; -1 if there is no such
 * axis. */
TN_API int64_t tn_tensor_size(const tn_tensor *tensor, int64_t axis);

/* In elements. */
TN_API tn_ints tn_tensor_strides(const tn_tensor *tensor);
TN_API int64_t tn_tensor_storage_offset(const tn_tensor *tensor);
TN_API bool tn_tensor_is_contiguous(const tn_tensor *tensor);

/* "strided", "sparse_csr", "row_sparse", or "packed" for a weight from tn_pack_weight. Only a
 * strided tensor has data to show, and strides that mean something. */
TN_API const char *tn_tensor_layout(const tn_tensor *tensor);

/* Whether operators refuse to write to the tensor, as they do to a packed one. */
TN_API bool tn_tensor_is_immutable(const tn_tensor *tensor);

/* "cpu", "webgpu", "cuda", or "meta" for a tensor without data, whose sizes may not be numbers: see
 * infer.h. */
TN_API const char *tn_tensor_device(const tn_tensor *tensor);

/* The address of the first element; NULL unless the tensor is strided and on the CPU.
 * Autograd does not see writes made through it. */
TN_API void *tn_tensor_data(const tn_tensor *tensor);

/* The element of a one-element tensor, as a bool, int, float or complex value. On failure, stores
 * an error that the caller owns in `*error`; if `error` is NULL, records it on the scope. */
TN_API tn_status tn_tensor_item(const tn_tensor *tensor, tn_value *item, tn_error **error);

/* The element of a real one-element tensor. On failure, NaN, with the error on the scope. */
TN_API double tn_item(const tn_tensor *tensor);

/* Writes `tensor` as PyTorch prints it. As with snprintf, the text is cut to fit `capacity`, and
 * the result is its full length. */
TN_API size_t tn_tensor_format(const tn_tensor *tensor, char *buffer, size_t capacity);

#endif
