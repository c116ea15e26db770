#include "dispatch/bodies/contraction_order.h"

#include <string.h>

/* The search takes 3^n steps for n factors: some tens of microseconds for this many. */
enum { SEARCHED = 8, SUBSETS = 1 << SEARCHED };

typedef struct network {
  const tni_size *sizes;
  tni_labels result;
  int32_t count; /* of the factors that are left */
  tni_labels labels[TNI_MAX_FACTORS];
  int32_t places[TNI_MAX_FACTORS]; /* in the caller's list */
  tni_contraction *next_step;
} network;

double tni_volume(const tni_size *sizes, tni_labels labels) {
  double volume = 1;
  for (; labels; labels &= labels - 1)
    volume *= tni_estimate(sizes[__builtin_ctzll(labels)]);
  return volume;
}

/* The labels that outlast any one contraction: the result's, and those of three or more factors. */
static tni_labels lasting_labels(const network *network) {
  tni_labels once = 0;
  tni_labels twice = 0;
  tni_labels lasting = network->result;
  for (int32_t i = 0; i < network->count; i++) {
    lasting |= twice & network->labels[i];
    twice |= once & network->labels[i];
    once |= network->labels[i];
  }
  return lasting;
}

/* Contracts the pair that frees the most memory. Factors without a common label come last, since
 * their product only grows. */
static void contract_greedily(network *network) {
  tni_labels lasting = lasting_labels(network);
  tni_labels *labels = network->labels;
  double volumes[TNI_MAX_FACTORS];
  for (int32_t i = 0; i < network->count; i++)
    volumes[i] = tni_volume(network->sizes, labels[i]);
  tni_contraction best = {0};
  double least_growth = 0;
  bool best_is_linked = false;
  for (int32_t i = 0; i < network->count; i++) {
    for (int32_t j = i + 1; j < network->count; j++) {
      bool linked = labels[i] & labels[j];
      if (best_is_linked && !linked) continue;
      tni_labels kept = (labels[i] ^ labels[j]) | (labels[i] & labels[j] & lasting);
      double growth = tni_volume(network->sizes, kept) - volumes[i] - volumes[j];
      if (best.second && linked == best_is_linked && growth >= least_growth) continue;
      best = (tni_contraction){i, j, kept};
      least_growth = growth;
      best_is_linked = linked;
    }
  }
  int32_t *places = network->places;
  *network->next_step++ = (tni_contraction){places[best.first], places[best.second], best.kept};
  labels[best.first] = best.kept;
  size_t later = (size_t)(--network->count - best.second);
  memmove(labels + best.second, labels + best.second + 1, later * sizeof *labels);
  memmove(places + best.second, places + best.second + 1, later * sizeof *places);
}

/* For each set of factors, the best way to their product. */
typedef struct search {
  tni_labels kept[SUBSETS];
  double cost[SUBSETS];
  unsigned
      later_part[SUBSETS]; /* of its last contraction: the one without the set's first factor */
} search;

static void choose_split(const network *network, search *search, unsigned set) {
  unsigned others = set & (set - 1);
  search->cost[set] = 0;
  for (unsigned later = others; later; later = (later - 1) & others) {
    unsigned earlier = set ^ later;
    double cost = search->cost[earlier] + search->cost[later];
    if (later != others && cost >= search->cost[set]) continue;
    cost += tni_volume(network->sizes, search->kept[earlier] | search->kept[later]);
    if (later != others && cost >= search->cost[set]) continue;
    search->cost[set] = cost;
    search->later_part[set] = later;
  }
  if (__builtin_popcountll(search->kept[set]) > TN_MAX_RANK) search->cost[set] = INFINITY;
}

/* Returns the place of the product. */
static int32_t write_steps(network *network, const search *search, unsigned set) {
  if (!(set & (set - 1))) return network->places[__builtin_ctz(set)];
  int32_t first = write_steps(network, search, set ^ search->later_part[set]);
  int32_t second = write_steps(network, search, search->later_part[set]);
  *network->next_step++ = (tni_contraction){first, second, search->kept[set]};
  return first;
}

static void contract_optimally(network *network) {
  unsigned all = (1u << network->count) - 1;
  tni_labels present[SUBSETS];
  present[0] = 0;
  for (unsigned set = 1; set <= all; set++)
    present[set] = present[set & (set - 1)] | network->labels[__builtin_ctz(set)];
  search search;
  for (unsigned set = 1; set <= all; set++) {
    search.kept[set] = present[set] & (present[all ^ set] | network->result);
    choose_split(network, &search, set);
  }
  write_steps(network, &search, all);
}

void tni_order_contractions(const tni_labels *factors, int32_t count, tni_labels result,
                            const tni_size *sizes, tni_contraction *steps) {
  if (count < 2) return;
  network network;
  network.sizes = sizes;
  network.result = result;
  network.count = count;
  network.next_step = steps;
  for (int32_t i = 0; i < count; i++) {
    network.labels[i] = factors[i];
    network.places[i] = i;
  }
  while (network.count > SEARCHED)
    contract_greedily(&network);
  contract_optimally(&network);
}
