// The one line is the samples. A tally has the sums of their losses and of their weights.

fn tally_of(share: Share, k: index, origin: real) -> Tally {
  return Tally(load_losses(k), weight_of_label(label_of(k)), 0.0);
}

fn add_up(group: index, lane: index) {
  let share = share_of_lane(group, lane);
  let tally = tally_of_line(share, lane, 0.0);
  if (!CONCLUDES || !share.leads) { return; }
  let loss = select(tally.first, real_div(tally.first, tally.second), given.is_mean != 0u);
  store_output(0, select(tally.second, loss, HAS_LOSSES));
}
