// The input is [outer, from_size, inner], and the result [outer, to_size, inner]. A tap of weight 0
// is as good as not read.
fn resample(item: index) {
  let line = over_inner(item);
  let outer = over_to_size(line);
  let span = 3 * (line - outer * given.to_size);
  let within = item - line * given.inner;
  let first = (outer * given.from_size + load_spans(span)) * given.inner + within;
  let count = load_spans(span + 1);
  let start = load_spans(span + 2);
  var sum = real(0);
  for (var tap = index(0); tap < count; tap++) {
    let weight = load_weights(start + tap);
    let term = select(weight * load_input(first + tap * given.inner), real(0), weight == 0.0);
    sum = select(sum + term, term, tap == 0);
  }
  store_result(item, sum);
}
