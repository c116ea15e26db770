/* Tenon's C interface. <tenon/ops.h> and <tenon/keywords.h> are generated from the table.
 *
 * The keyword macros override defaults in an initialiser, so their header turns that warning off
 * for the rest of the file. To keep it on, include <tenon/ops.h> instead and pass the options. */
#ifndef TENON_TENON_H
#define TENON_TENON_H

#include <tenon/keywords.h>
#include <tenon/ops.h>
#include <tenon/training_keywords.h>

#endif
