// A lane makes EACH neighbouring elements of a merge. It finds where they start in the two runs by
// bisection, along a diagonal of the merge path (Odeh, Green, Mwassi, Shmueli and Birk, 2012).

const TILE = EACH * LANES;

var<workgroup> tile_keys: array<natural, TILE>;
var<workgroup> tile_origins: array<i32, TILE>;

// For the passes that lack these ports.
fn load_positions(i: index) -> i64 { return i64(0); }
fn store_new_keys(i: index, x: natural) {}

// Where a slot is kept, so that lanes EACH apart use different banks.
fn banked(slot: i32) -> i32 { return slot ^ ((slot >> 5u) & 7); }
fn key_at(slot: i32) -> natural { return tile_keys[banked(slot)]; }

fn key_before(slot: i32, end: i32) -> natural {
  if (slot >= end) { return LAST_KEY; }
  return key_at(slot);
}

struct Share {
  keys: array<natural, EACH>,
  slots: array<i32, EACH>,
}

// The elements from `skipped` on, in the merge of the slots from `a` to `a_end` and `b` to `b_end`.
fn merged_share(a: i32, a_end: i32, b: i32, b_end: i32, skipped: i32) -> Share {
  var low = max(0, skipped - (b_end - b));
  var high = min(skipped, a_end - a);
  while (low < high) {
    let middle = (low + high) >> 1u;
    let is_taken = key_at(a + middle) <= key_at(b + skipped - 1 - middle);
    if (is_taken) { low = middle + 1; } else { high = middle; }
  }
  var i = a + low;
  var j = b + skipped - low;
  var left = key_before(i, a_end);
  var right = key_before(j, b_end);
  var share: Share;
  for (var k = 0; k < EACH; k++) {
    let takes_left = j >= b_end || (i < a_end && left <= right);
    let slot = select(j, i, takes_left);
    share.keys[k] = select(right, left, takes_left);
    share.slots[k] = select(a, slot, i < a_end || j < b_end);
    let next = key_before(slot + 1, select(b_end, a_end, takes_left));
    if (takes_left) { i++; left = next; } else { j++; right = next; }
  }
  return share;
}

// Sorts the slots from `first` on by odd and even swaps, none of which crosses the end of a row.
fn sorted_share(first: i32, span: i32) -> Share {
  var share: Share;
  for (var k = 0; k < EACH; k++) {
    share.keys[k] = key_at(first + k);
    share.slots[k] = first + k;
  }
  for (var turn = 0; turn < EACH; turn++) {
    for (var k = 1 + (turn & 1); k < EACH; k += 2) {
      let key = share.keys[k];
      let slot = share.slots[k];
      if (key < share.keys[k - 1] && (k & (span - 1)) != 0) {
        share.keys[k] = share.keys[k - 1];
        share.slots[k] = share.slots[k - 1];
        share.keys[k - 1] = key;
        share.slots[k - 1] = slot;
      }
    }
  }
  return share;
}

// Each row has `span` slots, a power of two. Those past its end have the last key, so stay last.
fn sort_tile(group: index, lane: index) {
  let span = i32(given.span);
  let strip = over_parts(group);
  let part = group - strip * given.parts;
  let first_row = strip * over_span(TILE);
  let count = i32(min(given.length - part * TILE, index(TILE)));
  for (var k = 0; k < EACH; k++) {
    let slot = k * LANES + i32(lane);
    let row = first_row + over_span(index(slot));
    var key = LAST_KEY;
    if (row < given.rows && (slot & (span - 1)) < count) {
      key = key_of(load_keys(row * given.length + part * TILE + index(slot & (span - 1))));
    }
    tile_keys[banked(slot)] = key;
  }
  workgroupBarrier();

  let first = i32(lane) * EACH;
  let kept = i32(given.kept);
  let has_work = first_row + over_span(index(first)) < given.rows && (first & (span - 1)) < count;
  var share: Share;
  var is_needed = has_work;
  if (is_needed) { share = sorted_share(first, span); }
  for (var run = i32(EACH); run <= max(span, EACH); run *= 2) {
    if (is_needed) {
      for (var k = 0; k < EACH; k++) {
        tile_keys[banked(first + k)] = share.keys[k];
        tile_origins[banked(first + k)] = share.slots[k];
      }
    }
    workgroupBarrier();
    if (run >= span) { break; }
    let a = first & -(2 * run);
    let filled = count - (a & (span - 1));
    is_needed = has_work && first - a < kept;
    if (is_needed) {
      share = merged_share(a, a + min(filled, min(run, kept)),
                           a + run, a + run + clamp(filled - run, 0, min(run, kept)), first - a);
      for (var k = 0; k < EACH; k++) { share.slots[k] = tile_origins[banked(share.slots[k])]; }
    }
    workgroupBarrier();
  }

  for (var k = 0; k < EACH; k++) {
    let slot = k * LANES + i32(lane);
    let row = first_row + over_span(index(slot));
    if (row < given.rows && (slot & (span - 1)) < min(count, kept)) {
      let origin = part * TILE + index(tile_origins[banked(slot)] & (span - 1));
      let at = row * given.new_length + part * given.kept + index(slot & (span - 1));
      store_new_keys(at, key_at(slot));
      let earlier = load_positions(row * given.length + origin);
      store_new_positions(at, select(earlier, i64(origin), IS_FIRST));
    }
  }
}

// How many of the first `count` in the merge of two neighbouring runs are from the first run.
fn split_runs(a: index, a_count: index, b_count: index, count: index) -> index {
  var low = max(index(0), count - b_count);
  var high = min(count, a_count);
  while (low < high) {
    let middle = (low + high) >> 1u;
    let is_taken = load_keys(a + middle) <= load_keys(a + a_count + count - 1 - middle);
    if (is_taken) { low = middle + 1; } else { high = middle; }
  }
  return low;
}

// Makes one tile of the merge of two runs. The origins first carry the two ends of its share of the
// first run, in halves, since there is no room for more.
fn merge_tile(group: index, lane: index) {
  let row = over_parts(group);
  let begin = (group - row * given.parts) * TILE;
  let count = i32(min(given.new_length - begin, index(TILE)));
  let pair = begin & -(2 * given.run);
  let a_count = min(given.run, given.length - pair);
  let b_count = min(given.run, given.length - pair - a_count);
  let runs = row * given.length + pair;
  if (lane < 2) {
    let split = i64(split_runs(runs, a_count, b_count, begin - pair + lane * index(count)));
    tile_origins[lane] = i32(split & 0x3FFFFFFF);
    tile_origins[lane + 2] = i32(split >> 30u);
  }
  workgroupBarrier();
  let skipped = index((i64(tile_origins[2]) << 30u) + i64(tile_origins[0]));
  let taken = (tile_origins[1] - tile_origins[0]) & 0x3FFFFFFF;
  let a = runs + skipped;
  let b = runs + a_count + begin - pair - skipped - index(taken);
  for (var slot = i32(lane); slot < count; slot += LANES) {
    tile_keys[banked(slot)] = load_keys(select(b, a, slot < taken) + index(slot));
  }
  workgroupBarrier();
  let first = i32(lane) * EACH;
  if (first < count) {
    var share = merged_share(0, taken, taken, count, first);
    for (var k = 0; k < EACH; k++) { tile_origins[banked(first + k)] = share.slots[k]; }
  }
  workgroupBarrier();
  for (var slot = i32(lane); slot < count; slot += LANES) {
    let origin = tile_origins[banked(slot)];
    let at = row * given.new_length + begin + index(slot);
    store_new_keys(at, key_at(origin));
    store_new_positions(at, load_positions(select(b, a, origin < taken) + index(origin)));
  }
}

fn pick(item: index) {
  store_picked(item, load_input(over_count(item) * given.length + load_positions(item)));
}
