// A line is a set. A tally has the sums of its slopes, of those times its deviations from the
// stored mean, and of the deviations: the last gives back what rounding took from that mean.
// If POOLED, a set has one weight, and the sums without it are the gradients of its parameters.

fn slope_at(at: index) -> real {
  if (POOLED) { return load_upstream(at); }
  return load_upstream(at) * load_weight(at);
}

fn tally_of(share: Share, k: index, origin: real) -> Tally {
  let slope = slope_at(along(share, k));
  let deviation = opaque(load_input(along(share, k)) - origin);
  return Tally(slope, slope * deviation, deviation);
}

fn differentiate(group: index, lane: index) {
  let share = share_of_lane(group, lane);
  let mean = load_means(share.line);
  let tally = tally_of_line(share, lane, mean);
  if (!CONCLUDES) { return; }
  let count = real(given.length);
  let scale = real_div(1.0, real_sqrt(load_variances(share.line) + given.eps));
  let residue = select(0.0, tally.third / count, CENTRED && !GIVEN);
  let weighted = (tally.second - residue * tally.first) * scale;
  if (share.leads && POOLED) {
    store_of_weight(share.line, weighted);
    store_of_bias(share.line, tally.first);
  } else if (share.leads) {
    store_terms(share.line, mean);
    store_terms(share.line + given.lines, residue);
    store_terms(share.line + 2 * given.lines, scale);
  }
  let average = select(0.0, tally.first / count, CENTRED);
  let lean = weighted / count;
  let gain = select(scale, scale * load_weight(share.start), POOLED);
  for (var k = share.begin; k < share.end; k += given.depth) {
    let at = along(share, k);
    var slope = slope_at(at);
    if (!GIVEN) {
      slope = slope - average - (opaque(load_input(at) - mean) - residue) * scale * lean;
    }
    store_output(at, slope * gain);
  }
}
