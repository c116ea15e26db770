// `compute` and `keep` come from a formula.

fn one(item: index) {
  keep(item, compute(item));
}

// An output may be an operand, so the loads could not pass the stores by themselves.
fn several(group: index, lane: index) {
  let first = group * (LANES * ITEMS) + lane;
  if (first + (ITEMS - 1) * LANES >= given.count) {
    for (var i = first; i < given.count; i += LANES) { one(i); }
    return;
  }
  var results: array<Results, ITEMS>;
  for (var k = 0; k < ITEMS; k++) { results[k] = compute(first + index(k) * LANES); }
  for (var k = 0; k < ITEMS; k++) { keep(first + index(k) * LANES, results[k]); }
}
