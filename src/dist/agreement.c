/* One small all-reduce settles the usual case. Only ranks that differ exchange their texts. */
#include "dist/agreement.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <tenon/extension.h>

void tni_add_details(tni_details *details, const char *format, ...) {
  size_t length = strlen(details->text);
  va_list values;
  va_start(values, format);
  vsnprintf(details->text + length, sizeof details->text - length, format, values);
  va_end(values);
}

void tni_add_tensor_details(tni_details *details, const tn_tensor *tensor) {
  const char *dtype = tn_dtype_name(tn_tensor_dtype(tensor));
  tn_ints sizes = tn_tensor_sizes(tensor);
  tni_add_details(details, "%s[", dtype ? dtype : "");
  for (int32_t axis = 0; axis < sizes.count; axis++)
    tni_add_details(details, "%s%lld", axis ? "," : "", (long long)sizes.data[axis]);
  tni_add_details(details, "]");
}

uint64_t tni_digest(uint64_t digest, const char *text) {
  if (!digest) digest = 0xcbf29ce484222325;
  for (; *text; text++)
    digest = (digest ^ (unsigned char)*text) * 0x100000001b3;
  return digest;
}

/* The largest of each field goes to all. A value and its complement give the largest and the
 * smallest, so they are still complements only if every rank has the same. */
typedef struct ballot {
  int64_t call, not_call;
  int64_t details, not_details;
  int64_t failure; /* the ranks from the first failed one to the end; 0 if there is none */
} ballot;

typedef struct statement {
  int32_t status;
  char text[TNI_DETAILS_BYTES + 96];
} statement;

static bool take_largest(tn_group *group, void *numbers, size_t bytes) {
  return tni_check_mpi(group, MPI_Allreduce(MPI_IN_PLACE, numbers, (int)(bytes / sizeof(int64_t)),
                                            MPI_INT64_T, MPI_MAX, group->communicator));
}

static statement statement_of(tn_group *group, int32_t rank, statement own) {
  tni_check_mpi(group, MPI_Bcast(&own, sizeof own, MPI_BYTE, rank, group->communicator));
  return own;
}

static void describe_failure(tn_group *group, int32_t rank, const tn_error *own, tn_status *status,
                             char *reason) {
  statement failed = {.status = tn_error_status(own)};
  snprintf(failed.text, sizeof failed.text, "%s", tn_error_message(own));
  failed = statement_of(group, rank, failed);
  *status = (tn_status)failed.status;
  snprintf(reason, TNI_MESSAGE_BYTES, "rank %d has failed: %s", rank, failed.text);
}

static void describe_difference(tn_group *group, const char *call, const char *details,
                                char *reason) {
  statement own = {0};
  snprintf(own.text, sizeof own.text, *details ? "%s(%s)" : "%s%s", call, details);
  statement first = statement_of(group, 0, own);
  int64_t from_end = strcmp(first.text, own.text) ? group->size - group->rank : 1;
  take_largest(group, &from_end, sizeof from_end);
  int32_t rank = group->size - (int32_t)from_end;
  statement other = statement_of(group, rank, own);
  snprintf(reason, TNI_MESSAGE_BYTES, "rank 0 is at %s, but rank %d is at %s", first.text, rank,
           other.text);
}

static bool vote(tn_group *group, const char *call, const char *details, const tn_error *failure) {
  int64_t of_call = (int64_t)tni_digest(0, call);
  int64_t of_details = (int64_t)tni_digest(0, details);
  ballot all = {of_call, ~of_call, of_details, ~of_details,
                failure ? group->size - group->rank : 0};
  if (!take_largest(group, &all, sizeof all)) return false;
  bool in_step = all.call == ~all.not_call;
  if (in_step && !all.failure && all.details == ~all.not_details) return true;

  char reason[TNI_MESSAGE_BYTES];
  tn_status status = TN_ERROR_VALUE;
  if (all.failure)
    describe_failure(group, group->size - (int32_t)all.failure, failure, &status, reason);
  else
    describe_difference(group, call, details, reason);
  if (!in_step)
    snprintf(group->broken, sizeof group->broken, "the ranks are out of step: %.1200s", reason);
  /* A rank that has failed keeps its own error, which may be on a scope further out. */
  if (!failure) tni_refuse(status, "%s: %s", call, in_step ? reason : group->broken);
  return false;
}

bool tni_agree(tn_group *group, const char *call, const char *details) {
  tn_error *failure = tn_pending_failure();
  bool usable = failure ? group && !group->broken[0] : tni_check_group(group, call);
  bool agreed = usable && vote(group, call, details, failure);
  if (usable) group->agreements++;
  tn_error_release(failure);
  return agreed;
}
