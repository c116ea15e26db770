/* Giving a model's graph its weights and the user's inputs. */
#ifndef TENON_MXNET_INPUTS_H
#define TENON_MXNET_INPUTS_H

#include "mxnet/executor.h"
#include "mxnet/model.h"

/* Refuses a NULL model, and a name that is none of its inputs. */
tn_error *tni_mx_check_inputs(const tn_mxnet_model *model, const tn_dict *inputs);

/* `*heads` is a list, which the caller owns. */
tn_error *tni_mx_feed(const tn_mxnet_model *model, const tn_dict *inputs, tni_mx_run run,
                      tn_value *heads);

/* After a failure, `*layers` has those that came before it. The caller frees it either way. */
tn_error *tni_mx_infer(const tn_mxnet_model *model, const tn_dict *inputs, int64_t open_size,
                       tn_dict **layers);

#endif
