/* A chain is convolutions of which each feeds only the next. Where a batch would outgrow the caches
 * between two of them, and shrinks again later, it goes through them a slice at a time. */
#ifndef TENON_MXNET_CHAINS_H
#define TENON_MXNET_CHAINS_H

#include "mxnet/executor.h"

/* Takes `data` through `first` and some layers after it, which it counts in `run->layers_done`.
 * `*result` stays NULL if that would not pay, or if a layer fails: it will then fail in its turn.
 */
tn_error *tni_mx_run_chain(tni_mx_run *run, const tni_mx_node *first, tn_tensor *data,
                           tn_tensor **result);

#endif
