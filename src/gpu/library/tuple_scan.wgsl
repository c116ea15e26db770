// The kernel of kernels/tuple_scan.h. A group has a part of `width` lines, with `depth` lanes for
// each, and a lane has a RUN of elements. The passes over totals scan those in place.

var<workgroup> lane_tuples: array<total, LANES>;

fn load_tuple(i: index) -> total {
  var tuple: total;
  for (var k = 0; k < FIELDS; k++) { tuple[k] = load_totals(i * FIELDS + index(k)); }
  return tuple;
}

fn store_tuple(i: index, x: total) {
  var tuple = x;
  for (var k = 0; k < FIELDS; k++) { store_totals(i * FIELDS + index(k), tuple[k]); }
}

// The total so far after one more element, or that element if it `starts` afresh.
fn extended(running: total, starts: bool, i: index, along: index) -> total {
  var next: total;
  if (given.is_outermost != 0u) {
    next = element(i, along);
  } else {
    next = load_tuple(given.elements_at + i);
  }
  if (starts) { return next; }
  return combine(running, next);
}

fn scan_tuples(group: index, lane: index) {
  let across = given.inner > 1;
  let strip = over_parts(group);
  let part = group - strip * given.parts;
  let level = select(lane & (given.depth - 1), over_width(lane), across);
  let line = strip * given.width + select(over_depth(lane), lane & (given.width - 1), across);
  let apart = select(index(1), given.width, across);
  let outer = over_inner(line);
  let column = line - outer * given.inner;
  let first = outer * given.length * given.inner + column;
  let begin = (part * given.depth + level) * RUN;
  let end = select(begin, min(begin + RUN, given.length), line < given.lines);
  let own_total = given.totals_at + (outer * given.parts + part) * given.inner + column;
  let only_totals = given.only_totals != 0u;

  var running: total;
  for (var k = begin; k < end && (only_totals || level + 1 < given.depth); k++) {
    running = extended(running, k == begin, first + k * given.inner, k);
  }
  for (var reach = index(1); reach < given.depth; reach *= 2) {
    lane_tuples[lane] = running;
    workgroupBarrier();
    if (level >= reach && begin < end) {
      running = combine(lane_tuples[lane - reach * apart], running);
    }
    workgroupBarrier();
  }
  lane_tuples[lane] = running;
  workgroupBarrier();
  if (begin >= end) { return; }
  if (only_totals) {
    if (level + 1 == given.depth || end == given.length) { store_tuple(own_total, running); }
    return;
  }

  if (part > 0) { running = load_tuple(own_total - given.inner); }
  if (level > 0) {
    let before = lane_tuples[lane - apart];
    if (part > 0) { running = combine(running, before); } else { running = before; }
  }
  for (var k = begin; k < end; k++) {
    let i = first + k * given.inner;
    running = extended(running, k == 0, i, k);
    if (given.is_outermost != 0u) {
      keep(i, k, running);
    } else {
      store_tuple(given.elements_at + i, running);
    }
  }
}
