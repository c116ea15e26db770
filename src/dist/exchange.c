#include "dist/exchange.h"

#include <stdlib.h>

typedef enum stage { SCATTERING, GATHERING, STAGES } stage;

typedef struct shard {
  char *data;
  int64_t count;
} shard;

static int64_t bytes_of(const tni_exchange *exchange, int64_t count) {
  return count * (int64_t)tn_dtype_size(exchange->dtype);
}

static int request_count(const tni_exchange *exchange) {
  return 2 * (exchange->group->size - 1);
}

static int64_t longest_shard(const tni_exchange *exchange) {
  return (exchange->count + exchange->group->size - 1) / exchange->group->size;
}

static shard shard_of(const tni_exchange *exchange, int32_t rank) {
  int64_t begin = exchange->count * rank / exchange->group->size;
  int64_t end = exchange->count * (rank + 1) / exchange->group->size;
  return (shard){exchange->data + bytes_of(exchange, begin), end - begin};
}

/* Where the elements of `rank` for this rank's shard are. */
static shard term_from(const tni_exchange *exchange, int32_t rank) {
  int32_t own = exchange->group->rank;
  shard term = shard_of(exchange, own);
  if (rank == own) return term;
  int64_t row = rank - (rank > own);
  term.data = tn_tensor_data(exchange->inbox);
  term.data += bytes_of(exchange, row * longest_shard(exchange));
  return term;
}

void tni_exchange_prepare(tni_exchange *exchange) {
  tn_ints sizes = TN_INTS(exchange->group->size - 1, longest_shard(exchange));
  exchange->inbox = tn_keep(tn_empty(sizes, .dtype = exchange->dtype));
  exchange->requests = tni_zeroed(request_count(exchange), sizeof(MPI_Request));
}

void tni_exchange_free(tni_exchange *exchange) {
  tn_release(exchange->inbox);
  free(exchange->requests);
}

static void post(tni_exchange *exchange, stage stage) {
  tn_group *group = exchange->group;
  int tag = (int)exchange->channel * STAGES + (int)stage;
  MPI_Request *request = exchange->requests;
  /* Each rank starts with a different neighbour, so that none is flooded. */
  for (int32_t distance = 1; distance < group->size; distance++, request += 2) {
    int32_t peer = (group->rank + distance) % group->size;
    shard in = stage == SCATTERING ? term_from(exchange, peer) : shard_of(exchange, peer);
    shard out = shard_of(exchange, stage == SCATTERING ? peer : group->rank);
    request[0] = request[1] = MPI_REQUEST_NULL;
    if (in.count)
      tni_check_mpi(group, MPI_Irecv(in.data, (int)bytes_of(exchange, in.count), MPI_BYTE, peer,
                                     tag, group->communicator, &request[0]));
    if (out.count)
      tni_check_mpi(group, MPI_Isend(out.data, (int)bytes_of(exchange, out.count), MPI_BYTE, peer,
                                     tag, group->communicator, &request[1]));
  }
}

static bool has_arrived(tni_exchange *exchange, bool wait) {
  int arrived = wait;
  int count = request_count(exchange);
  int code = wait ? MPI_Waitall(count, exchange->requests, MPI_STATUSES_IGNORE)
                  : MPI_Testall(count, exchange->requests, &arrived, MPI_STATUSES_IGNORE);
  return !tni_check_mpi(exchange->group, code) || arrived;
}

static tn_tensor *term_tensor(const tni_exchange *exchange, int32_t rank) {
  shard term = term_from(exchange, rank);
  return tn_tensor_borrow(term.data, exchange->dtype, TN_INTS(term.count), NULL, NULL, NULL);
}

static tn_tensor *combine_two(tni_combination combination, tn_tensor *total, tn_tensor *term,
                              tn_tensor *out) {
  if (combination == TNI_PRODUCT) return tn_mul(total, term, .out = out);
  if (combination == TNI_MIN) return tn_minimum(total, term, .out = out);
  if (combination == TNI_MAX) return tn_maximum(total, term, .out = out);
  return tn_add(total, term, .out = out);
}

static void combine_terms(const tni_exchange *exchange) {
  int32_t size = exchange->group->size;
  if (size == 1 || !shard_of(exchange, exchange->group->rank).count) return;
  tn_scope *scope = tn_scope_open();
  tn_tensor *own = term_tensor(exchange, exchange->group->rank);
  tn_tensor *total = term_tensor(exchange, 0);
  bool is_narrow = exchange->dtype == TN_FLOAT16 || exchange->dtype == TN_BFLOAT16;
  if (is_narrow) total = tn_to(total, TN_FLOAT32);
  for (int32_t rank = 1; rank < size; rank++) {
    tn_tensor *out = rank == size - 1 && !is_narrow ? own : total;
    total = combine_two(exchange->combination, total, term_tensor(exchange, rank), out);
  }
  if (exchange->combination == TNI_MEAN) {
    /* Complex division would spread an infinity of one part to the other, as NaN. */
    bool is_complex = exchange->dtype == TN_COMPLEX64 || exchange->dtype == TN_COMPLEX128;
    tn_div_(is_complex ? tn_view_as_real(total) : total, size);
  }
  if (is_narrow) tn_copy_(own, total);
  tn_scope_close(scope);
}

void tni_exchange_start(tni_exchange *exchange) {
  post(exchange, SCATTERING);
}

bool tni_exchange_combine(tni_exchange *exchange, bool wait) {
  if (!has_arrived(exchange, wait)) return false;
  combine_terms(exchange);
  post(exchange, GATHERING);
  return true;
}

bool tni_exchange_finish(tni_exchange *exchange, bool wait) {
  return has_arrived(exchange, wait);
}
