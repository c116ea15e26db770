// In place, turns a block of scores into weights, and `slopes`, the gradients of those, into the
// gradients of the scores. `origin` is one over the query's total.

fn weight_at(share: Share, k: index, inverse: real) -> real {
  return weight_of_score(score_in_block(share, k), load_peaks(share.line), inverse);
}

fn tally_of(share: Share, k: index, origin: real) -> Tally {
  let slope = load_slopes(along(share, k)) * boost_in_block(share, k);
  return Tally(weight_at(share, k, origin) * slope, 0.0, 0.0);
}

fn differentiate(group: index, lane: index) {
  let share = share_of_lane(group, lane);
  let inverse = inverse_of_total(load_totals(share.line));
  let expected = tally_of_line(share, lane, inverse).first;
  if (!CONCLUDES) { return; }
  for (var k = share.begin; k < share.end; k += given.depth) {
    let at = along(share, k);
    let weight = weight_at(share, k, inverse);
    let boost = boost_in_block(share, k);
    store_slopes(at, weight * (load_slopes(at) * boost - expected));
    store_scores(at, weight * boost);
  }
}
