/* Lets one source build both with MPI and without. Without, these stand in for the few functions of
 * <tenon/distributed.h> that it calls, and do what those do for a group of one. */
#ifndef EXAMPLES_RANKS_H
#define EXAMPLES_RANKS_H

#ifdef WITH_MPI
#include <tenon/distributed.h>
#else
typedef struct tn_group tn_group;
typedef struct tn_replica tn_replica;

#define tn_group_join(error) NULL
#define tn_group_leave(group, error) ((void)(group), TN_OK)
#define tn_group_rank(group) ((void)(group), 0)
#define tn_group_size(group) ((void)(group), 1)
#define tn_replica_new(group, parameters, options, error) NULL
#define tn_replica_free(replica) (void)(replica)
#define tn_replica_backward(replica, loss, weight) (tn_backward(loss), (loss))
#endif

#endif
