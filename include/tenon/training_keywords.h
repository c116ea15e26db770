/* Keywords for the functions of training, like those of the operators:
 *
 *     tn_tensor *w = tn_parameters_create(model, "w", TN_INTS(10, 784), .init = "normal");
 *     tn_optimizer *adamw = tn_optimizer_new(model, "adamw", .lr = 3e-4);
 *     tn_optimizer_configure(adamw, "*.bias", .weight_decay = 0);
 *     int64_t done = tn_checkpoint_load(model, path, .optimizer = adamw, .missing_ok = true);
 *
 * They record a failure on the scope. To pass the options and `error` yourself, put the function's
 * name in brackets, and start the options with their `_defaults`. */
#ifndef TENON_TRAINING_KEYWORDS_H
#define TENON_TRAINING_KEYWORDS_H

#include <tenon/keywords.h>

#ifndef __cplusplus
#define TN_OPTIONS_OF(name, ...) (&(name##_options){name##_defaults, __VA_ARGS__})

#define tn_parameters_create(...) tn_parameters_create_keywords(__VA_ARGS__, )
#define tn_parameters_create_keywords(parameters, name, sizes, ...)                                \
  (tn_parameters_create)(parameters, name, sizes, TN_OPTIONS_OF(tn_parameters_create, __VA_ARGS__))

#define tn_clip_grad_norm(...) tn_clip_grad_norm_keywords(__VA_ARGS__, )
#define tn_clip_grad_norm_keywords(parameters, max_norm, ...)                                      \
  (tn_clip_grad_norm)(parameters, max_norm, TN_OPTIONS_OF(tn_clip_grad_norm, __VA_ARGS__))

#define tn_optimizer_new(...) tn_optimizer_new_keywords(__VA_ARGS__, )
#define tn_optimizer_new_keywords(parameters, kind, ...)                                           \
  (tn_optimizer_new)(parameters, kind, TN_OPTIONS_OF(tn_optimizer, __VA_ARGS__), NULL)

#define tn_optimizer_configure(...) tn_optimizer_configure_keywords(__VA_ARGS__, )
#define tn_optimizer_configure_keywords(optimizer, pattern, ...)                                   \
  (tn_optimizer_configure)(optimizer, pattern, TN_OPTIONS_OF(tn_optimizer, __VA_ARGS__), NULL)

#define tn_checkpoint_save(...) tn_checkpoint_save_keywords(__VA_ARGS__, )
#define tn_checkpoint_save_keywords(parameters, path, ...)                                         \
  (tn_checkpoint_save)(parameters, path, TN_OPTIONS_OF(tn_checkpoint_save, __VA_ARGS__), NULL)

#define tn_checkpoint_load(...) tn_checkpoint_load_keywords(__VA_ARGS__, )
#define tn_checkpoint_load_keywords(parameters, path, ...)                                         \
  (tn_checkpoint_load)(parameters, path, TN_OPTIONS_OF(tn_checkpoint_load, __VA_ARGS__), NULL)
#endif

#endif
