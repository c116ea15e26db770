/* An all-reduce of memory that does not block. Each rank receives one shard of the elements from
 * all the others, combines it, and sends the result back. So each element is computed once, by
 * Tenon's operators and in the order of the ranks, whatever algorithm MPI would have chosen. */
#ifndef TENON_DIST_EXCHANGE_H
#define TENON_DIST_EXCHANGE_H

#include "dist/group.h"

typedef enum tni_combination { TNI_SUM, TNI_MEAN, TNI_PRODUCT, TNI_MIN, TNI_MAX } tni_combination;

/* Exchanges of one channel must start, and have their shards combined, in the same order on every
 * rank. */
typedef enum tni_channel { TNI_OPERATOR_CHANNEL, TNI_BUCKET_CHANNEL } tni_channel;

/* MPI counts in ints. */
#define TNI_MOST_EXCHANGED_BYTES ((int64_t)1 << 30)

typedef struct tni_exchange {
  tn_group *group;
  tni_channel channel;
  tni_combination combination;
  tn_dtype dtype;
  char *data;
  int64_t count;
  tn_tensor *inbox; /* this rank's shard, from each of the others */
  MPI_Request *requests;
} tni_exchange;

/* Makes room for `exchange->count` elements, or any fewer. It is all that may need much memory, and
 * comes before the ranks agree to start. Freeing is safe after a failure, which is on the scope. */
void tni_exchange_prepare(tni_exchange *exchange);
void tni_exchange_free(tni_exchange *exchange);

/* The three steps, which leave the result in `data`. Once the ranks have agreed to start, each must
 * take all three, even in a scope that has failed; a later agreement tells the others of that.
 * Without `wait`, a step that is not yet possible lets MPI work, and returns false. */
void tni_exchange_start(tni_exchange *exchange);
bool tni_exchange_combine(tni_exchange *exchange, bool wait);
bool tni_exchange_finish(tni_exchange *exchange, bool wait);

#endif
