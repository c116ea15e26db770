/* Joining and leaving. */
#include "dist/group.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "dist/agreement.h"

static bool started_mpi;
static int joined_groups;

tn_group *tni_group_keep(tn_group *group) {
  if (group) group->references++;
  return group;
}

void tni_group_release(tn_group *group) {
  if (group && --group->references == 0) free(group);
}

bool tni_check_group(const tn_group *group, const char *caller) {
  if (!group) return tni_refuse(TN_ERROR_ARGUMENT, "%s: group must not be NULL", caller);
  return !group->broken[0] || tni_refuse(TN_ERROR_VALUE, "%s: %s", caller, group->broken);
}

bool tni_check_mpi(tn_group *group, int code) {
  if (code == MPI_SUCCESS) return true;
  char reason[MPI_MAX_ERROR_STRING] = "";
  MPI_Error_string(code, reason, &(int){0});
  snprintf(group->broken, sizeof group->broken, "MPI has failed: %s", reason);
  return tni_refuse(TN_ERROR_DEVICE, "%s", group->broken);
}

static bool is_mpi_running(void) {
  int initialised = 0;
  int finalised = 0;
  MPI_Initialized(&initialised);
  MPI_Finalized(&finalised);
  return initialised && !finalised;
}

static bool start_mpi(void) {
  int finalised = 0;
  MPI_Finalized(&finalised);
  if (finalised)
    return tni_refuse(TN_ERROR_VALUE, "group_join: MPI has ended, and cannot start again");
  if (MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &(int){0}) != MPI_SUCCESS)
    return tni_refuse(TN_ERROR_DEVICE, "group_join: MPI could not start");
  started_mpi = true;
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  return true;
}

/* Each processor is divided among the ranks of its host that may run on it. */
static void share_processors(tn_group *group) {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) CPU_ZERO(&allowed);
  int users[CPU_SETSIZE];
  for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
    users[cpu] = CPU_ISSET(cpu, &allowed) != 0;
  MPI_Comm host;
  if (!tni_check_mpi(group, MPI_Comm_split_type(group->communicator, MPI_COMM_TYPE_SHARED, 0,
                                                MPI_INFO_NULL, &host)))
    return;
  int code = MPI_Allreduce(MPI_IN_PLACE, users, CPU_SETSIZE, MPI_INT, MPI_SUM, host);
  MPI_Comm_free(&host);
  if (!tni_check_mpi(group, code) || !CPU_COUNT(&allowed) || getenv("OMP_NUM_THREADS")) return;
  double share = 1e-6; /* so that three thirds are one */
  for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
    if (CPU_ISSET(cpu, &allowed)) share += 1.0 / users[cpu];
  int32_t threads = share < 1 ? 1 : (int32_t)share;
  if (threads < tn_get_num_threads()) tn_set_num_threads(threads);
}

static void disconnect(tn_group *group) {
  snprintf(group->broken, sizeof group->broken, "this rank has left the group");
  joined_groups--;
  if (!is_mpi_running()) return;
  if (group->communicator != MPI_COMM_NULL) MPI_Comm_free(&group->communicator);
  if (started_mpi && !joined_groups) MPI_Finalize();
}

static tn_group *join(MPI_Comm ranks) {
  /* On the stack until the ranks have agreed, so that one without memory can still say so. */
  tn_group joining = {.references = 1, .communicator = MPI_COMM_NULL};
  tn_group *group = tni_zeroed(1, sizeof *group);
  joined_groups++;
  if (tni_check_mpi(&joining, MPI_Comm_dup(ranks, &joining.communicator))) {
    MPI_Comm_set_errhandler(joining.communicator, MPI_ERRORS_RETURN);
    MPI_Comm_rank(joining.communicator, &joining.rank);
    MPI_Comm_size(joining.communicator, &joining.size);
    share_processors(&joining);
    if (tni_agree(&joining, "group_join", "") && group) {
      *group = joining;
      return group;
    }
  }
  disconnect(&joining);
  free(group);
  return NULL;
}

tn_group *tn_group_join(tn_error **error) {
  tn_scope *scope = tn_scope_open();
  tn_group *group = is_mpi_running() || start_mpi() ? join(MPI_COMM_WORLD) : NULL;
  tni_close_with_status(scope, error);
  return group;
}

static bool find_communicator(int64_t handle, MPI_Comm *ranks) {
  const char *caller = "group_join_communicator";
  if (!is_mpi_running()) return tni_refuse(TN_ERROR_VALUE, "%s: MPI is not running", caller);
  *ranks = handle == (MPI_Fint)handle ? MPI_Comm_f2c((MPI_Fint)handle) : MPI_COMM_NULL;
  int joins_two = 0;
  if (!*ranks || *ranks == MPI_COMM_NULL || MPI_Comm_test_inter(*ranks, &joins_two) || joins_two)
    return tni_refuse(TN_ERROR_VALUE, "%s: %lld is not the handle of an intra-communicator", caller,
                      (long long)handle);
  return true;
}

tn_group *tn_group_join_communicator(int64_t fortran_handle, tn_error **error) {
  tn_scope *scope = tn_scope_open();
  MPI_Comm ranks = MPI_COMM_NULL;
  tn_group *group = find_communicator(fortran_handle, &ranks) ? join(ranks) : NULL;
  tni_close_with_status(scope, error);
  return group;
}

tn_status tn_group_leave(tn_group *group, tn_error **error) {
  tn_scope *scope = tn_scope_open();
  if (group && group->in_pass) {
    tni_refuse(TN_ERROR_VALUE, "group_leave: the group is in the middle of a backward pass");
  } else if (group) {
    if (is_mpi_running()) tni_agree(group, "group_leave", "");
    disconnect(group);
    tni_group_release(group);
  }
  return tni_close_with_status(scope, error);
}

int32_t tn_group_rank(const tn_group *group) {
  return group ? group->rank : 0;
}

int32_t tn_group_size(const tn_group *group) {
  return group ? group->size : 1;
}

tn_status tn_group_barrier(tn_group *group, tn_error **error) {
  tn_scope *scope = tn_scope_open();
  tni_agree(group, "group_barrier", "");
  return tni_close_with_status(scope, error);
}
