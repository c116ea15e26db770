/* The lists in which a user names the operators to keep. */
#ifndef TENON_GEN_OPERATOR_LIST_H
#define TENON_GEN_OPERATOR_LIST_H

#include "selection.h"

/* The public declarations that the files name. Gives up with a line for each unknown name, or if
 * there is no name at all. */
tni_list read_operator_lists(tni_compiler *compiler, paths files);

#endif
