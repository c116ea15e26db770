// A group attends with one query to one part of its keys, for one strip of the values' columns.
// With several parts, it leaves a record: their peak, their total, and their weighted values.

// The lanes that share a key, where they can add up without barriers.
const KEY_TEAM = index(1 + 7 * i32(UNROLLS));

var<workgroup> weights: array<real, LONG_PART>;

// `count` keys from the position `first`.
struct Sight {
  query: index,
  sequence: index,
  head: index,
  first: index,
  count: index,
}

fn sight_of(query: index, part: index) -> Sight {
  let row = over_heads(query);
  let run = over_tokens(row);
  let later = given.tokens - 1 - (row - run * given.tokens);
  let end = load_lengths(run) - select(index(0), later, given.causal != 0u);
  let first = max(end - given.most_seen, index(0)) + part * given.part;
  return Sight(query, select(run, load_sequences(run), PAGED),
               over_sharing(query - row * given.heads), first,
               clamp(end - first, index(0), given.part));
}

fn row_in_cache(sight: Sight, key: index) -> index {
  var block = sight.sequence;
  var slot = sight.first + key;
  if (PAGED) {
    let page = over_block_size(slot);
    block = load_blocks(sight.sequence * given.most_blocks + page);
    slot -= page * given.block_size;
  }
  return (block * given.cache_heads + sight.head) * given.block_size + slot;
}

// Fills `weights` with the scores, and gives their peak.
fn score_keys(sight: Sight, lane: index) -> real {
  var peak = real_neg(infinity());
  for (var first = index(0); first < sight.count; first += LANES / KEY_TEAM) {
    let key = first + lane / KEY_TEAM;
    var sum = real(0);
    if (key < sight.count) {
      let start = row_in_cache(sight, key) * given.width;
      for (var at = lane % KEY_TEAM; at < given.width; at += KEY_TEAM) {
        sum += load_query(sight.query * given.width + at) * load_keys(start + at);
      }
    }
    sum = team_sum(sum, lane, KEY_TEAM);
    if (key < sight.count && lane % KEY_TEAM == 0) {
      let in_mask = sight.query * given.mask_columns + sight.first + key;
      let score = masked_score(sum * given.scale, in_mask);
      weights[key] = score;
      peak = real_maximum(peak, score);
    }
  }
  workgroupBarrier();
  return team_maximum(peak, lane, LANES);
}

// Where all scores are -inf, their weights are 0.
fn origin_below(peak: real) -> real {
  return select(peak, 0.0, real_eq(peak, real_neg(infinity())));
}

fn attend(group: index, lane: index) {
  let record = over_strips(group);
  let own = over_parts(record);
  let sight = sight_of(given.first_query + own, record - own * given.parts);
  let peak = score_keys(sight, lane);
  for (var key = lane; key < sight.count; key += LANES) {
    weights[key] = real_exp(weights[key] - origin_below(peak));
  }
  workgroupBarrier();

  let level = over_columns(lane);
  let column = (group - record * given.strips - level) * given.columns + lane;
  var mass = real(0);
  var sum = real(0);
  let count = select(index(0), sight.count, column < given.value_width);
  let levels = over_columns(LANES);
  for (var key = level; key < count; key += levels) {
    mass += weights[key];
    sum += weights[key] * load_values(row_in_cache(sight, key) * given.value_width + column);
  }
  for (var apart = given.columns; apart < LANES; apart <<= 1u) {
    mass += from_partner(mass, lane, apart);
    sum += from_partner(sum, lane, apart);
  }
  if (level > 0 || column >= given.value_width) { return; }
  if (given.parts == 1) {
    store_output(sight.query * given.value_width + column, sum * inverse_of_total(mass));
    return;
  }
  let start = record * (given.value_width + 2);
  store_records(start + 2 + column, sum);
  if (column == 0) {
    store_records(start, peak);
    store_records(start + 1, mass);
  }
}

fn join_parts(item: index) {
  let own = over_value_width(item);
  let column = item - own * given.value_width;
  let pitch = given.value_width + 2;
  let first = own * given.parts * pitch;
  let end = first + given.parts * pitch;
  var peak = real_neg(infinity());
  for (var at = first; at < end; at += pitch) { peak = real_maximum(peak, load_records(at)); }
  var mass = real(0);
  var sum = real(0);
  for (var at = first; at < end; at += pitch) {
    let factor = real_exp(load_records(at) - origin_below(peak));
    mass += factor * load_records(at + 1);
    sum += factor * load_records(at + 2 + column);
  }
  store_output(given.first_query * given.value_width + item, sum * inverse_of_total(mass));
}
