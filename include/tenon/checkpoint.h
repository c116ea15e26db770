/* All that a training run needs to go on bit for bit, in one safetensors file: the parameters and
 * buffers, which parameters are frozen, the state of the default generator, and what the options
 * name. Gradients are not saved. Errors, options and failed scopes are as in parameters.h. */
#ifndef TENON_CHECKPOINT_H
#define TENON_CHECKPOINT_H

#include <tenon/optimizer.h>

typedef struct tn_checkpoint_save_options {
  uint32_t field_count TN_DEFAULT(5);
  const tn_optimizer *optimizer TN_DEFAULT(NULL); /* its state and settings */
  int64_t step TN_DEFAULT(0);                     /* the caller's own count, not negative */
  tn_generator *generator TN_DEFAULT(NULL);       /* one besides the default generator */
  const tn_dict *extra TN_DEFAULT(NULL);          /* the caller's own tensors and metadata */
  /* Leaves out the values of frozen parameters, which loading then leaves as they are. */
  bool skip_frozen TN_DEFAULT(false);
} tn_checkpoint_save_options;
#define tn_checkpoint_save_defaults .field_count = 5

/* As with tn_save, the file appears whole or not at all. */
TN_API tn_status tn_checkpoint_save(const tn_parameters *parameters, const char *path,
                                    const tn_checkpoint_save_options *options TN_DEFAULT(NULL),
                                    tn_error **error TN_DEFAULT(NULL));

/* Each of the first three is restored if it is given. The file must have the first two. */
typedef struct tn_checkpoint_load_options {
  uint32_t field_count TN_DEFAULT(4);
  tn_optimizer *optimizer TN_DEFAULT(NULL); /* of the same kind, over the same collection */
  tn_generator *generator TN_DEFAULT(NULL);
  tn_dict *extra TN_DEFAULT(NULL);   /* what the file has is added to it */
  bool missing_ok TN_DEFAULT(false); /* if there is no such file, change nothing and give 0 */
} tn_checkpoint_load_options;
#define tn_checkpoint_load_defaults .field_count = 4

/* Restores a run whose collection has the same names, shapes and dtypes, and returns the `step`
 * that was saved; or -1 after a failure. The whole file is checked before anything changes.
 * Gradients are cleared. */
TN_API int64_t tn_checkpoint_load(tn_parameters *parameters, const char *path,
                                  const tn_checkpoint_load_options *options TN_DEFAULT(NULL),
                                  tn_error **error TN_DEFAULT(NULL));

#endif
