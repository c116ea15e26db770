// `input` is what the way forward gave.

fn tally_of(share: Share, k: index, origin: real) -> Tally {
  let at = along(share, k);
  if (LOGARITHM) { return Tally(load_upstream(at), 0.0, 0.0); }
  return Tally(load_upstream(at) * load_input(at), 0.0, 0.0);
}

fn differentiate(group: index, lane: index) {
  let share = share_of_lane(group, lane);
  let sum = tally_of_line(share, lane, 0.0).first;
  if (!CONCLUDES) { return; }
  for (var k = share.begin; k < share.end; k += given.depth) {
    let at = along(share, k);
    if (LOGARITHM) {
      store_output(at, load_upstream(at) - real_exp(load_input(at)) * sum);
    } else {
      store_output(at, (load_upstream(at) - sum) * load_input(at));
    }
  }
}
