/* Calling any operator by name: the one entry that a binding needs. It uses no scope, and no
 * thread-local state that the context replaces. */
#ifndef TENON_CALL_H
#define TENON_CALL_H

#include <tenon/tensor.h>

/* A name with all its overloads. Aliases and in-place forms ("add_") are names too. */
typedef struct tn_op tn_op;

/* By full name ("nn.functional.gelu", "mxnet::Activation"), or without "nn.functional." where that
 * is unambiguous. NULL if there is none. */
TN_API const tn_op *tn_op_find(const char *name);

/* For a name that tn_op_find does not know: the full name that it is most likely a misspelling of,
 * which is never freed. NULL if none is close. */
TN_API const char *tn_op_suggest(const char *name);

/* Every built-in name in sorted order, and then every defined one. NULL past the end. */
TN_API int32_t tn_op_count(void);
TN_API const tn_op *tn_op_at(int32_t index);

TN_API const char *tn_op_name(const tn_op *op);

enum {
  TN_OP_FUNCTION = 1, /* offered as a function of its namespace */
  TN_OP_METHOD = 2,   /* offered as a method of tensors */
  TN_OP_IN_PLACE = 4  /* the in-place form of another name */
};
TN_API uint32_t tn_op_flags(const tn_op *op);

/* The name of result `index` of an overload with several results; otherwise NULL. */
TN_API const char *tn_op_result_name(const tn_op *op, int32_t overload, int32_t index);

/* The schema of `op` as JSON, or the versioned schema of the whole table if `op` is NULL. Free it
 * with tn_free_text. NULL if there is no memory. */
TN_API char *tn_op_schema(const tn_op *op);
TN_API void tn_free_text(char *text);

typedef enum tn_grad_mode {
  TN_GRAD_OF_THREAD = 0, /* as tn_grad_enabled says */
  TN_GRAD_ON = 1,
  TN_GRAD_OFF = 2
} tn_grad_mode;

typedef struct tn_context {
  uint32_t field_count; /* TN_CONTEXT_FIELDS */
  int32_t grad_mode;
  /* The first argument is the tensor that a method was called on, whatever its position in the
   * function's signature: x.where(c, y) is where(c, x, y). */
  bool as_method;
  tn_generator *generator; /* replaces the default generator */
  /* Called on the calling thread, at most once, before work that may take long: the moment for an
   * interpreter to give up its global lock. */
  void (*before_long_work)(void *data);
  void *data;
} tn_context;
#define TN_CONTEXT_FIELDS 5

typedef struct tn_result {
  tn_value value;   /* several results come as a list of tensors; none after a failure */
  tn_error *error;  /* NULL after success */
  int32_t overload; /* which one was called */
} tn_result;

/* Calls the first overload of `op` that the arguments fit. `keywords` is NULL, or holds for each
 * argument its keyword, or NULL where it is positional. As in PyTorch, an int serves for a list of
 * one; ints may be spread out where a list is the only positional argument, and tensors where the
 * parameter is variadic; a tensor without axes serves for a number; and the keyword "out" names the
 * tensors to write to. `context` may be NULL.
 *
 * The caller owns all that `result` holds. A result that is a single tensor can be taken over as it
 * is; tn_result_release lets go of anything. */
TN_API tn_status tn_call(const tn_op *op, const tn_value *args, const char *const *keywords,
                         int32_t count, const tn_context *context, tn_result *result);
TN_API void tn_result_release(tn_result *result);

#endif
