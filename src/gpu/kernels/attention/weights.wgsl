// Turns a block of scores into weights, in place.

fn no_tally() -> Tally { return no_exponentials(); }
fn joined_tallies(a: Tally, b: Tally) -> Tally { return joined_exponentials(a, b); }

fn tally_of(share: Share, k: index, origin: real) -> Tally {
  return Tally(score_in_block(share, k), 1.0, 0.0);
}

fn weigh(group: index, lane: index) {
  let share = share_of_lane(group, lane);
  let tally = tally_of_line(share, lane, 0.0);
  if (!CONCLUDES) { return; }
  let is_blind = real_eq(tally.first, real_neg(infinity())) && !real_is_nan(tally.second);
  let peak = select(tally.first, 0.0, is_blind);
  let sum = select(sum_of_exponentials(tally), 0.0, is_blind);
  if (share.leads) {
    store_peaks(share.line, peak);
    store_totals(share.line, sum);
  }
  let inverse = inverse_of_total(sum);
  for (var k = share.begin; k < share.end; k += given.depth) {
    let weight = weight_of_score(score_in_block(share, k), peak, inverse);
    store_scores(along(share, k), weight * boost_in_block(share, k));
  }
}

fn flag_dropped(item: index) {
  let row = over_keys(item);
  let head = over_queries(row);
  store_flags(item, is_dropped(head, row - head * given.queries, item - row * given.keys));
}
