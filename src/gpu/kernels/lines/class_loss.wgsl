// A line is the log-probabilities of one sample. `rows` has them too, with the classes last.

fn check(item: index) {
  if (label_of(item) < 0 && load_targets(item) != given.ignored) { store_fault(0, i64(item)); }
}

fn store_loss(which: index, smoothed: real) {
  let label = label_of(which);
  var loss = real(0);
  if (label >= 0) {
    loss = -given.kept * (load_weight(label) * load_rows(which * given.classes + label)) - smoothed;
  }
  store_losses(which, loss);
}

fn pick(item: index) { store_loss(item, 0.0); }

fn tally_of(share: Share, k: index, origin: real) -> Tally {
  return Tally(load_weight(k) * load_input(along(share, k)), 0.0, 0.0);
}

fn smooth_targets(group: index, lane: index) {
  let share = share_of_lane(group, lane);
  let sum = tally_of_line(share, lane, 0.0).first;
  if (CONCLUDES && share.leads) { store_loss(share.line, given.spread * sum); }
}

fn differentiate(group: index, lane: index) {
  let share = share_of_lane(group, lane);
  let label = label_of(share.line);
  let slope = real_div(-load_upstream(share.line), load_divisor(0));
  let spreads = label >= 0 && given.spread != 0.0;
  for (var k = share.begin; k < share.end; k += given.depth) {
    var gradient = real(0);
    if (spreads || k == label) {
      let portion = select(given.spread, given.kept + given.spread, k == label);
      gradient = slope * portion * load_weight(k);
    }
    store_output(along(share, k), gradient);
  }
}
