fn no_tally() -> Tally { return no_exponentials(); }
fn joined_tallies(a: Tally, b: Tally) -> Tally { return joined_exponentials(a, b); }

fn tally_of(share: Share, k: index, origin: real) -> Tally {
  return Tally(load_input(along(share, k)), 1.0, 0.0);
}

fn softmax(group: index, lane: index) {
  let share = share_of_lane(group, lane);
  let tally = tally_of_line(share, lane, 0.0);
  if (!CONCLUDES) { return; }
  let sum = sum_of_exponentials(tally);
  let term = select(real_div(1.0, sum), real_log(sum), LOGARITHM);
  for (var k = share.begin; k < share.end; k += given.depth) {
    let at = along(share, k);
    let gap = opaque(load_input(at) - tally.first);
    if (LOGARITHM) {
      store_output(at, gap - term);
    } else {
      store_output(at, real_exp(gap) * term);
    }
  }
}
