/* Data-parallel training over MPI, from the optional library tenon_mpi.
 *
 * A function that is "collective" must be called by every rank of the group, in the same order. The
 * ranks first compare their calls. If one has a bad argument or a scope that has failed, or if they
 * differ in dtype, shape or settings, the call fails on all of them, with a message that says so.
 * If they have called different functions they are out of step, and all later calls fail as well.
 *
 * One thread at a time may use a process's groups. Where a function takes `tn_error **error`, a
 * failure is stored there for the caller to release, or recorded on the scope if `error` is NULL.
 */
#ifndef TENON_DISTRIBUTED_H
#define TENON_DISTRIBUTED_H

#include <tenon/ops.h>
#include <tenon/parameters.h>

/* Groups. */

typedef struct tn_group tn_group;

/* Collective. The group of all the processes that mpirun started, or of this one alone. It starts
 * MPI unless the program has. NULL after a failure, which counts as a group of one whose collective
 * calls fail.
 *
 * Unless OMP_NUM_THREADS is set, tn_get_num_threads falls to this rank's share of the processors
 * that it has in common with others. */
TN_API tn_group *tn_group_join(tn_error **error);

/* The same for the ranks of a communicator, given as by MPI_Comm_c2f. The group has a duplicate, so
 * its messages never meet the program's. */
TN_API tn_group *tn_group_join_communicator(int64_t fortran_handle, tn_error **error);

/* Collective. Frees the group, even if it fails. Ranks that are at another call get an error. If
 * tn_group_join started MPI, leaving the last group ends it, and it cannot start again. Accepts
 * NULL. */
TN_API tn_status tn_group_leave(tn_group *group, tn_error **error);

TN_API int32_t tn_group_rank(const tn_group *group);
TN_API int32_t tn_group_size(const tn_group *group);

/* Collective. Returns when every rank has called it. */
TN_API tn_status tn_group_barrier(tn_group *group, tn_error **error);

/* Between these two, the default generator gives each rank a stream of its own, for dropout. The
 * streams derive from the state that it had, and the second call puts that back, one step on,
 * however much each rank has drawn. So ranks that were seeded alike go on shuffling alike, and one
 * rank's checkpoint holds the state of all. Neither communicates, and pairs do not nest. */
TN_API tn_status tn_group_split_random(tn_group *group, tn_error **error);
TN_API tn_status tn_group_merge_random(tn_group *group, tn_error **error);

/* Collective operators. `input` has the same dtype and shape on every rank, and any strides. The
 * result is contiguous, and has the same bits on every rank.
 *
 * If `input` requires a gradient it must do so on every rank, and the backward pass is collective
 * too. Its gradient is that of the sum of all the ranks' losses. */

/* Combines the ranks' elements in the order of the ranks, by "sum", "mean", "prod", "min" or "max".
 * 16-bit floats are combined in float32 and rounded once. Only the first two have gradients. */
TN_API tn_tensor *tn_all_reduce(tn_group *group, tn_tensor *input, const char *reduction);

/* The `input` of the rank `root`. */
TN_API tn_tensor *tn_broadcast(tn_group *group, tn_tensor *input, int32_t root);

/* The inputs of all the ranks, stacked along a new first axis. */
TN_API tn_tensor *tn_all_gather(tn_group *group, tn_tensor *input);

/* tn_batch_norm, with its options but for `out`, as if the batches of all the ranks were one. They
 * may differ in every size but that of the channels, and may be empty. It is collective only if
 * `training`. */
TN_API tn_tensor *tn_sync_batch_norm(tn_group *group, tn_tensor *input, tn_tensor *running_mean,
                                     tn_tensor *running_var, const tn_batch_norm_options *options);

#ifndef __cplusplus
#define tn_sync_batch_norm(...) tn_sync_batch_norm_keywords(__VA_ARGS__, )
#define tn_sync_batch_norm_keywords(group, input, running_mean, running_var, ...)                  \
  (tn_sync_batch_norm)(group, input, running_mean, running_var,                                    \
                       &(tn_batch_norm_options){tn_batch_norm_defaults, __VA_ARGS__})
#endif

/* Collective. Overwrites every parameter and buffer with that of the rank `root`. An immutable
 * tensor, such as a packed weight, must be equal to it already. */
TN_API tn_status tn_broadcast_parameters(tn_group *group, tn_parameters *parameters, int32_t root,
                                         tn_error **error);

/* Replicas: one rank's copy of a model, whose gradients are averaged with the others'. */

typedef struct tn_replica tn_replica;

typedef struct tn_replica_options {
  uint32_t field_count; /* TN_REPLICA_FIELDS */
  int64_t bucket_bytes; /* the most that is averaged at once: up to 1 GiB, or 0 for 4 MiB */
} tn_replica_options;
#define TN_REPLICA_FIELDS 1

/* Collective. Gives every rank the parameters, the buffers and the default generator's state of
 * rank 0. `parameters` must last until the last backward pass. `options` may be NULL. NULL after a
 * failure. */
TN_API tn_replica *tn_replica_new(tn_group *group, tn_parameters *parameters,
                                  const tn_replica_options *options, tn_error **error);
TN_API void tn_replica_free(tn_replica *replica);

/* Collective. As tn_backward, for the mean of the ranks' losses, each counted `weight` times: the
 * size of the rank's batch, which may be 0. Returns that mean.
 *
 * Every rank ends with the same gradients for the parameters that are not frozen. Those that they
 * had before, as from tn_backward, are averaged evenly and added. A parameter that has none on any
 * rank still has none. After a failure, the gradients are of no use. */
TN_API tn_tensor *tn_replica_backward(tn_replica *replica, tn_tensor *loss, double weight);

/* How many buckets the latest pass has, and how many of them were on their way before it ended; or
 * are so far, if a hook asks. */
TN_API int64_t tn_replica_bucket_count(const tn_replica *replica);
TN_API int64_t tn_replica_buckets_overlapped(const tn_replica *replica);

#endif
