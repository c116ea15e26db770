// A line is the logits of one sample. `sums` has its peak and the sum of its exponentials.

fn no_tally() -> Tally { return no_exponentials(); }
fn joined_tallies(a: Tally, b: Tally) -> Tally { return joined_exponentials(a, b); }

fn tally_of(share: Share, k: index, origin: real) -> Tally {
  return Tally(load_input(along(share, k)), 1.0, 0.0);
}

fn measure(group: index, lane: index) {
  let share = share_of_lane(group, lane);
  let tally = tally_of_line(share, lane, 0.0);
  if (!CONCLUDES || !share.leads) { return; }
  let sum = sum_of_exponentials(tally);
  store_sums(2 * share.line, tally.first);
  store_sums(2 * share.line + 1, sum);
  let label = label_of(share.line);
  var loss = real(0);
  if (label >= 0) {
    let gap = opaque(load_input(along(share, label)) - tally.first);
    loss = load_weight(label) * (real_log(sum) - gap);
  }
  store_losses(share.line, loss);
}

fn differentiate(group: index, lane: index) {
  let share = share_of_lane(group, lane);
  let label = label_of(share.line);
  let slope = real_div(load_upstream(share.line), load_divisor(0));
  let factor = select(opaque(0.0), slope * weight_of_label(label), label >= 0);
  let peak = load_sums(2 * share.line);
  let unit = real_div(1.0, load_sums(2 * share.line + 1));
  for (var k = share.begin; k < share.end; k += given.depth) {
    let chance = real_exp(load_input(along(share, k)) - peak) * unit;
    store_output(along(share, k), factor * select(chance, chance - 1.0, k == label));
  }
}
