/* Running, training and saving the models that MXNet exports: a graph in a symbol.json file, and
 * its weights in a .params file. docs/mxnet-models.md is the guide. A library that was built
 * without the MXNet dialect lacks these functions, so tenon.h does not include this header.
 *
 * Threads may run one model at the same time, unless one of them trains it. Wherever a model is
 * read, NULL counts as an empty one. Where a function takes `tn_error **error`, a failure is stored
 * there for the caller to release, or recorded on the scope if `error` is NULL. */
#ifndef TENON_MXNET_H
#define TENON_MXNET_H

#include <tenon/parameters.h>

typedef struct tn_mxnet_model tn_mxnet_model;

typedef struct tn_mxnet_model_options {
  uint32_t field_count; /* TN_MXNET_MODEL_FIELDS */
  /* The layers to give in place of the graph's own outputs, and then NULL. Only what they depend on
   * is checked and run. */
  const char *const *outputs;
  /* Batch normalisation is otherwise folded into cached, reordered weights. Those follow every
   * change that an operator makes, but not one through tn_tensor_data or memory that another
   * library shares. */
  bool unfolded;
} tn_mxnet_model_options;
#define TN_MXNET_MODEL_FIELDS 2

/* NULL after a failure. If the graph has problems, the message lists them all, by node.
 *
 * `params_path` is any file that tn_load reads, whose names may start with "arg:" and "aux:". Each
 * variable that it lacks is an input. It and `options` may be NULL. */
TN_API tn_mxnet_model *tn_mxnet_model_load(const char *symbol_path, const char *params_path,
                                           const tn_mxnet_model_options *options, tn_error **error);

/* Another model of the same files, which shares the weights and gives `outputs`: names of layers,
 * and then NULL. Either may be freed first. */
TN_API tn_mxnet_model *tn_mxnet_model_select(const tn_mxnet_model *model,
                                             const char *const *outputs, tn_error **error);

TN_API void tn_mxnet_model_free(tn_mxnet_model *model);

/* Names, which are borrowed, and NULL past the end. A label is an input that only the gradient of a
 * loss layer reads. Layers come in the order in which they run. */
TN_API const char *tn_mxnet_model_input(const tn_mxnet_model *model, int64_t index);
TN_API const char *tn_mxnet_model_label(const tn_mxnet_model *model, int64_t index);
TN_API const char *tn_mxnet_model_output(const tn_mxnet_model *model, int64_t index);
TN_API const char *tn_mxnet_model_layer(const tn_mxnet_model *model, int64_t index);

/* Of a layer, or of the one that has an output of that name: the layer's own name, its operator,
 * and the layer or variable that each of its inputs comes from. Otherwise NULL. */
TN_API const char *tn_mxnet_model_layer_of(const tn_mxnet_model *model, const char *name);
TN_API const char *tn_mxnet_model_operator(const tn_mxnet_model *model, const char *name);
TN_API const char *tn_mxnet_model_source(const tn_mxnet_model *model, const char *name,
                                         int64_t index);

/* The weights, borrowed, under their names in the graph. Auxiliary states and integer arrays are
 * buffers, and a weight whose lr_mult is 0 starts frozen. */
TN_API tn_parameters *tn_mxnet_model_parameters(const tn_mxnet_model *model);

/* The factors by which MXNet multiplies the learning rate and the weight decay of a weight, for
 * tn_optimizer_configure; NaN if `name` is no weight. One that the graph lacks is 1, but as in
 * MXNet's Module, wd_mult is then 0 unless the name ends in "_weight" or "_gamma". */
TN_API double tn_mxnet_model_lr_mult(const tn_mxnet_model *model, const char *name);
TN_API double tn_mxnet_model_wd_mult(const tn_mxnet_model *model, const char *name);

typedef struct tn_mxnet_run_options {
  uint32_t field_count; /* TN_MXNET_RUN_FIELDS */
  /* Dropout drops, and batch normalisation uses the batch's statistics and updates its own. */
  bool training;
  /* Records gradients, unless the thread has them off. So does an input that requires them. */
  bool record;
} tn_mxnet_run_options;
#define TN_MXNET_RUN_FIELDS 2

/* The outputs for `inputs`, as an operator returns a list; after a failure, one error tensor.
 * Labels may be left out unless gradients are recorded. `options` may be NULL. */
TN_API tn_tensors tn_mxnet_model_run(tn_mxnet_model *model, const tn_dict *inputs,
                                     const tn_mxnet_run_options *options);

/* Every variable and every output of a layer, on the meta device, in a dictionary for the caller to
 * free; NULL after a failure. `inputs` need no data. One that the graph determines, such as the
 * weight of a convolution in a model without a .params file, may be left out. */
TN_API tn_dict *tn_mxnet_model_infer(tn_mxnet_model *model, const tn_dict *inputs,
                                     tn_error **error);

/* Writes the graph and the weights as MXNet does, each whole or not at all, as tn_save does. Either
 * path may be NULL. */
TN_API tn_status tn_mxnet_model_save(const tn_mxnet_model *model, const char *symbol_path,
                                     const char *params_path, tn_error **error);

#endif
