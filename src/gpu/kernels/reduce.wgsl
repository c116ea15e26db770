// `element`, `combine` and `finish` come from formulas. The totals are laid out as the elements
// are: with `across`, the results vary fastest.

var<workgroup> lane_totals: array<total, LANES>;

// For a pass that is not the last, or an entry without one.
fn finish(a: total, b: total) -> total {
  return a;
}

// The elements from `begin` to `end`, `depth` apart, in four runs so that their loads overlap.
fn fold_lane(first: index, step: index, begin: index, end: index, depth: index) -> total {
  var a = given.init;
  var b = given.init;
  var c = given.init;
  var d = given.init;
  var k = begin;
  for (; UNROLLS && k + 3 * depth < end; k += 4 * depth) {
    a = combine(a, element(first + k * step));
    b = combine(b, element(first + (k + depth) * step));
    c = combine(c, element(first + (k + 2 * depth) * step));
    d = combine(d, element(first + (k + 3 * depth) * step));
  }
  for (; k < end; k += depth) { a = combine(a, element(first + k * step)); }
  if (!UNROLLS) { return a; }
  return combine(combine(a, b), combine(c, d));
}

fn fold_part(group: index, lane: index) {
  let across = given.across != 0u;
  let depth = given.depth;
  let width = given.width;
  let strip = over_parts(group);
  let part = group - strip * given.parts;
  let level = select(lane & (depth - 1), over_width(lane), across);
  let result = strip * width + select(over_depth(lane), lane & (width - 1), across);
  var folded = given.init;
  if (result < given.results) {
    let begin = part * given.part;
    folded = fold_lane(select(result * given.count, result, across),
                       select(index(1), given.results, across), begin + level,
                       min(begin + given.part, given.count), depth);
  }
  let apart = select(index(1), width, across);
  for (var half = depth >> 1u; half > 0; half >>= 1u) {
    if (level >= half && level < 2 * half) { lane_totals[lane] = folded; }
    workgroupBarrier();
    if (level < half) { folded = combine(folded, lane_totals[lane + half * apart]); }
  }
  if (level == 0 && result < given.results) {
    store_totals(select(result * given.parts + part, part * given.results + result, across),
                 finish(folded, given.whole_count));
  }
}
