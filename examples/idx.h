/* Reads the IDX files in which MNIST and its relatives come. */
#ifndef EXAMPLES_IDX_H
#define EXAMPLES_IDX_H

#include <tenon/tensor.h>

/* Reads FOLDER/SPLIT-KIND, with or without ".gz", as a uint8 tensor of one or more items that have
 * `item_sizes`, up to 1 GiB in all. If it cannot, it prints why and returns NULL. */
tn_tensor *idx_read(const char *folder, const char *split, const char *kind, tn_ints item_sizes);

#endif
