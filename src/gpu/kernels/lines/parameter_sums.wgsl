// A line is the elements that share a weight and a bias, whose gradients are its tally.

fn tally_of(share: Share, k: index, origin: real) -> Tally {
  let at = along(share, k);
  let deviation = opaque(load_input(at) * load_shrinkages(at) - load_means(at));
  let standard = (deviation - load_residues(at)) * load_scales(at);
  return Tally(load_upstream(at) * standard, load_upstream(at), 0.0);
}

fn add_up(group: index, lane: index) {
  let share = share_of_lane(group, lane);
  let tally = tally_of_line(share, lane, 0.0);
  if (CONCLUDES && share.leads) {
    store_of_weight(share.line, tally.first);
    store_of_bias(share.line, tally.second);
  }
}
