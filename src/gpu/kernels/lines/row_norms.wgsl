// As in Blue's method, small, middling and large elements have a sum of squares each, scaled by a
// power of two so that it neither overflows nor underflows.

fn tally_of(share: Share, k: index, origin: real) -> Tally {
  let size = real_abs(load_input(along(share, k)));
  let is_small = real_lt(size, given.small);
  let is_large = real_lt(given.large, size);
  let scaled = opaque(size * select(select(1.0, given.lower, is_large), given.raise, is_small));
  let square = scaled * scaled;
  return Tally(select(0.0, square, is_small), select(square, 0.0, is_small || is_large),
               select(0.0, square, is_large));
}

// The root of `greater` plus `lesser`, which is in units that are smaller by one scaling.
fn root_of_both(greater: real, lesser: real) -> real {
  return real_sqrt(greater + opaque(lesser * given.lower) * given.lower);
}

fn measure(group: index, lane: index) {
  let share = share_of_lane(group, lane);
  let tally = tally_of_line(share, lane, 0.0);
  if (!CONCLUDES || !share.leads) { return; }
  var norm = real_sqrt(tally.first) * given.lower;
  if (real_ne(tally.second, 0.0)) { norm = root_of_both(tally.second, tally.first); }
  if (real_ne(tally.third, 0.0)) { norm = root_of_both(tally.third, tally.second) * given.raise; }
  store_output(share.line, norm);
}
