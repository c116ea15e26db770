// The gradient of an operand that several heads or queries share. A line is the terms of one sum.

fn tally_of(share: Share, k: index, origin: real) -> Tally {
  return Tally(load_terms(along(share, k)), 0.0, 0.0);
}

fn add_up(group: index, lane: index) {
  let share = share_of_lane(group, lane);
  let sum = tally_of_line(share, lane, 0.0).first;
  if (CONCLUDES && share.leads) { store_sums(share.line, load_addend(share.line) + sum); }
}
