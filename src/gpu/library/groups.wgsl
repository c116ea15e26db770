// Combining a value from each lane. Every lane of the group must make the call, and all get the
// result. A team is `size` neighbouring lanes, where that is a power of two, the same in all.

var<workgroup> lane_values: array<real, LANES>;

fn team_sum(x: real, lane: index, size: index) -> real {
  var sum = x;
  for (var apart = size >> 1u; apart > 0; apart >>= 1u) {
    lane_values[lane] = sum;
    workgroupBarrier();
    sum += lane_values[lane ^ apart];
    workgroupBarrier();
  }
  return sum;
}

// NaN if any is.
fn team_maximum(x: real, lane: index, size: index) -> real {
  var most = x;
  for (var apart = size >> 1u; apart > 0; apart >>= 1u) {
    lane_values[lane] = most;
    workgroupBarrier();
    most = real_maximum(most, lane_values[lane ^ apart]);
    workgroupBarrier();
  }
  return most;
}
