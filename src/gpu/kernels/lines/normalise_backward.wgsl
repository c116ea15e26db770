// A line is a set. A tally has the sums of its slopes, of those times its deviations from the
// stored mean, and of the deviations: the last gives back what rounding took from that mean.
// If POOLED, a set has one weight, and the sums without it are the gradients of its parameters.
// Means and deviations are shrunk if the variance overflowed.

fn shrinkage_of(share: Share) -> real {
  if (GIVEN) { return 1.0; }
  return shrinkage_for(load_variances(share.line));
}

fn slope_at(at: index) -> real {
  if (POOLED) { return load_upstream(at); }
  return load_upstream(at) * load_weight(at);
}

fn tally_of(share: Share, k: index, origin: real) -> Tally {
  let slope = slope_at(along(share, k));
  let deviation = opaque(load_input(along(share, k)) * shrinkage_of(share) - origin);
  return Tally(slope, slope * deviation, deviation);
}

fn differentiate(group: index, lane: index) {
  let share = share_of_lane(group, lane);
  let shrinkage = shrinkage_of(share);
  let mean = opaque(load_means(share.line) * shrinkage);
  let tally = tally_of_line(share, lane, mean);
  if (!CONCLUDES) { return; }
  let count = real(given.length);
  var spread = load_variances(share.line) + given.eps;
  if (shrinkage != 1.0) { spread = load_shrunk_variances(share.line) + shrunk_square(given.eps); }
  let scale = real_div(1.0, real_sqrt(spread));
  let residue = select(0.0, tally.third / count, CENTRED && !GIVEN);
  let weighted = (tally.second - residue * tally.first) * scale;
  if (share.leads && POOLED) {
    store_of_weight(share.line, weighted);
    store_of_bias(share.line, tally.first);
  } else if (share.leads) {
    store_terms(share.line, mean);
    store_terms(share.line + given.lines, residue);
    store_terms(share.line + 2 * given.lines, scale);
    store_terms(share.line + 3 * given.lines, shrinkage);
  }
  let average = select(0.0, tally.first / count, CENTRED);
  let lean = weighted / count;
  let gain = select(scale, scale * load_weight(share.start), POOLED);
  for (var k = share.begin; k < share.end; k += given.depth) {
    let at = along(share, k);
    var slope = slope_at(at);
    if (!GIVEN) {
      let deviation = opaque(load_input(at) * shrinkage - mean) - residue;
      slope = slope - average - deviation * scale * lean;
    }
    store_output(at, opaque(slope * gain) * shrinkage);
  }
}
