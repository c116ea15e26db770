/* A model in several files, by its index: a JSON object whose "weight_map" gives the file of each
 * tensor. The shards may have any other format. */
#ifndef TENON_IO_SHARDS_H
#define TENON_IO_SHARDS_H

#include "io/format.h"

extern const tni_format tni_shards_format;

#endif
