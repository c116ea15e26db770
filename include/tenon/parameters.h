/* The tensors of a model, by name and in order: parameters, which are trained unless frozen, and
 * buffers, which are only saved. A tensor that is there under several names is tied, and is trained
 * once.
 *
 * A collection keeps its tensors whatever scope is open. Wherever one is read, NULL counts as an
 * empty one. In a scope that has failed, nothing here changes a collection or a tensor, except
 * tn_parameters_zero_grad. Where a function takes `tn_error **error`, a failure is stored there for
 * the caller to release, or recorded on the scope if `error` is NULL. Options may be NULL, or given
 * as keywords: see training_keywords.h.
 *
 * In a pattern, `*` stands for any text, dots included, `?` for one character, and `[0-5]` or
 * `[!0-5]` for one of a set. It must match a whole name, and one that matches no parameter is an
 * error. */
#ifndef TENON_PARAMETERS_H
#define TENON_PARAMETERS_H

#include <stddef.h>
#include <tenon/defaults.h>
#include <tenon/dict.h>

typedef struct tn_parameters tn_parameters;

/* NULL after a failure. An optimiser keeps its collection, so either may be freed first. */
TN_API tn_parameters *tn_parameters_new(tn_error **error);
TN_API void tn_parameters_free(tn_parameters *parameters);

/* The initialisers and their settings are those of torch.nn.init. A setting that is absent (NaN or
 * NULL) has the default shown, and one that the initialiser does not take is refused.
 *
 *   "constant"                           val = 0
 *   "uniform"                            a = 0, b = 1
 *   "normal"                             mean = 0, std = 1
 *   "trunc_normal"                       mean = 0, std = 1, a = -2, b = 2
 *   "xavier_uniform", "xavier_normal"    gain = 1
 *   "kaiming_uniform", "kaiming_normal"  a = 0, mode = "fan_in", nonlinearity = "leaky_relu" */
typedef struct tn_parameters_create_options {
  uint32_t field_count TN_DEFAULT(12);
  const char *init TN_DEFAULT(NULL); /* "constant" */
  double val TN_DEFAULT(TN_NO_FLOAT);
  double a TN_DEFAULT(TN_NO_FLOAT);
  double b TN_DEFAULT(TN_NO_FLOAT);
  double mean TN_DEFAULT(TN_NO_FLOAT);
  double std TN_DEFAULT(TN_NO_FLOAT);
  double gain TN_DEFAULT(TN_NO_FLOAT);
  const char *mode TN_DEFAULT(NULL);
  const char *nonlinearity TN_DEFAULT(NULL);
  tn_generator *generator TN_DEFAULT(NULL);
  tn_dtype dtype TN_DEFAULT(TN_NO_DTYPE); /* float32 */
  const char *device TN_DEFAULT(NULL);
} tn_parameters_create_options;
#define tn_parameters_create_defaults                                                              \
  .val = TN_NO_FLOAT, .a = TN_NO_FLOAT, .b = TN_NO_FLOAT, .mean = TN_NO_FLOAT, .std = TN_NO_FLOAT, \
  .gain = TN_NO_FLOAT, .dtype = TN_NO_DTYPE, .field_count = 12

/* Each of these three adds a tensor under a name that is not yet taken, and returns it as a new
 * reference. Since the collection keeps it too, the pointer stays good after the scope closes. */
TN_API tn_tensor *
tn_parameters_create(tn_parameters *parameters, const char *name, tn_ints sizes,
                     const tn_parameters_create_options *options TN_DEFAULT(NULL));

/* Takes `tensor` itself, not a copy, and has it require gradients. It must be a floating or complex
 * leaf. If it is there already, the two names are tied, and it stays frozen if it was. */
TN_API tn_tensor *tn_parameters_add(tn_parameters *parameters, const char *name, tn_tensor *tensor);

/* `tensor` may have any dtype, and must not require gradients. */
TN_API tn_tensor *tn_parameters_add_buffer(tn_parameters *parameters, const char *name,
                                           tn_tensor *tensor);

/* These cover every name, of buffers too. They borrow, and give NULL or false past the end. */
TN_API int64_t tn_parameters_count(const tn_parameters *parameters);
TN_API const char *tn_parameters_name(const tn_parameters *parameters, int64_t index);
TN_API tn_tensor *tn_parameters_at(const tn_parameters *parameters, int64_t index);
TN_API bool tn_parameters_is_buffer(const tn_parameters *parameters, int64_t index);

/* Whether that is the first name of a parameter that is not frozen: so true once for each tensor
 * that an optimiser may change. */
TN_API bool tn_parameters_is_trained(const tn_parameters *parameters, int64_t index);

/* The tensor of that name, borrowed; NULL if there is none. */
TN_API tn_tensor *tn_parameters_find(const tn_parameters *parameters, const char *name);

/* The same as a new reference. A missing name is an error, which suggests one that is there. */
TN_API tn_tensor *tn_parameters_get(const tn_parameters *parameters, const char *name);

/* A frozen parameter is one that does not require gradients. Freezing also clears its gradient. */
TN_API tn_status tn_parameters_freeze(tn_parameters *parameters, const char *pattern,
                                      tn_error **error);
TN_API tn_status tn_parameters_unfreeze(tn_parameters *parameters, const char *pattern,
                                        tn_error **error);

/* Copies each tensor of `values` into the one of that name, converting its dtype. Shapes must be
 * equal. If `strict`, both sides must also have the same names, though one name is enough for a
 * tied tensor. The message lists the mismatches, and then nothing has changed. */
TN_API tn_status tn_parameters_load(tn_parameters *parameters, const tn_dict *values, bool strict,
                                    tn_error **error);

/* A dictionary, for the caller to free, of every name. Its tensors share their memory with the
 * collection's, but do not require gradients. NULL after a failure. */
TN_API tn_dict *tn_parameters_to_dict(const tn_parameters *parameters, tn_error **error);

/* Clears every gradient. It does so even in a failed scope, where they may be incomplete. */
TN_API void tn_parameters_zero_grad(tn_parameters *parameters);

typedef struct tn_clip_grad_norm_options {
  uint32_t field_count TN_DEFAULT(2);
  double norm_type TN_DEFAULT(2); /* any order, or INFINITY */
  bool error_if_nonfinite TN_DEFAULT(false);
} tn_clip_grad_norm_options;
#define tn_clip_grad_norm_defaults .norm_type = 2, .field_count = 2

/* Scales the gradients so that their norm, taken as one vector, is at most `max_norm`. Returns the
 * norm that they had. */
TN_API tn_tensor *tn_clip_grad_norm(tn_parameters *parameters, double max_norm,
                                    const tn_clip_grad_norm_options *options TN_DEFAULT(NULL));

/* Clamps each element of the gradients to between `-clip_value` and `clip_value`. */
TN_API tn_status tn_clip_grad_value(tn_parameters *parameters, double clip_value, tn_error **error);

#endif
