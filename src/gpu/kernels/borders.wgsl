// As in cpu/kernels/borders.h. An axis has `size` positions with its borders, and `length` without.
const REFLECT = 1;
const REPLICATE = 2;
const CIRCULAR = 3;

// The position that `at` repeats, or -1 for the constant.
fn source_of(at: index, length: index) -> index {
  if (at >= 0 && at < length) { return at; }
  if (given.mode == REFLECT) { return select(2 * (length - 1) - at, -at, at < 0); }
  if (given.mode == REPLICATE) { return clamp(at, index(0), length - 1); }
  if (given.mode == CIRCULAR) { return select(at - length, at + length, at < 0); }
  return -1;
}

// The items are [outer, size2, size1, size0, inner].
fn add_borders(item: index) {
  let cell = over_inner(item);
  let row = over_size0(cell);
  let plane = over_size1(row);
  let outer = over_size2(plane);
  let x = source_of(cell - row * given.size0 - given.before0, given.length0);
  let y = source_of(row - plane * given.size1 - given.before1, given.length1);
  let z = source_of(plane - outer * given.size2 - given.before2, given.length2);
  var bits = load_filling(0);
  if ((x | y | z) >= 0) {
    let source = ((outer * given.length2 + z) * given.length1 + y) * given.length0 + x;
    bits = load_input(source * given.inner + (item - cell * given.inner));
  }
  store_output(item, bits);
}

fn list_sources(item: index) {
  store_output(item, source_of(item - given.before, given.length));
}

// Adds the positions from `begin` up to `end` of the line that has its position 0 at `origin`.
fn add_span(earlier: real, origin: index, begin: index, end: index) -> real {
  var sum = earlier;
  for (var at = max(begin, -given.before); at < min(end, given.size - given.before); at++) {
    sum += load_input(origin + at * given.inner);
  }
  return sum;
}

// The items are [outer, length, inner].
fn fold_borders(item: index) {
  let row = over_inner(item);
  let outer = over_length(row);
  let at = row - outer * given.length;
  let origin = (outer * given.size + given.before) * given.inner + (item - row * given.inner);
  var sum = load_input(origin + at * given.inner);
  if (given.mode == REPLICATE) {
    if (at == 0) { sum = add_span(sum, origin, -given.before, 0); }
    if (at == given.length - 1) { sum = add_span(sum, origin, given.length, given.size); }
  } else {
    let left = select(at - given.length, -at, given.mode == REFLECT);
    let right = select(at + given.length, 2 * (given.length - 1) - at, given.mode == REFLECT);
    if (left < 0) { sum = add_span(sum, origin, left, left + 1); }
    if (right >= given.length) { sum = add_span(sum, origin, right, right + 1); }
  }
  store_output(item, sum);
}
