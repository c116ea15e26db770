// Combining a value from each lane. Every lane of the group must make the call, and all get the
// result. A team is `size` neighbouring lanes, where that is a power of two, the same in all.

var<workgroup> lane_values: array<real, LANES>;

// The `x` of the lane whose number differs in the bit `apart`.
fn from_partner(x: real, lane: index, apart: index) -> real {
  if (apart < WARP_LANES) { return from_warp(x, i32(apart)); }
  lane_values[lane] = x;
  workgroupBarrier();
  let other = lane_values[lane ^ apart];
  workgroupBarrier();
  return other;
}

fn team_sum(x: real, lane: index, size: index) -> real {
  var sum = x;
  for (var apart = size >> 1u; apart > 0; apart >>= 1u) { sum += from_partner(sum, lane, apart); }
  return sum;
}

// NaN if any is.
fn team_maximum(x: real, lane: index, size: index) -> real {
  var most = x;
  for (var apart = size >> 1u; apart > 0; apart >>= 1u) {
    most = real_maximum(most, from_partner(most, lane, apart));
  }
  return most;
}
