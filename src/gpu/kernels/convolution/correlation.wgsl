// The factors of kernels/tiles.wgsl, for correlation.h.

// A column and a term each give part of a position in `right`, and part of its offset.
struct Column {
  right: index,
  z: index,
  y: index,
  x: index,
}

struct Term {
  left: index,
  right: index,
  z: index,
  y: index,
  x: index,
}

// A number counts [outer, z, y, x, inner]. Its two ends together are the `rest`.
struct Digits {
  rest: index,
  z: index,
  y: index,
  x: index,
}

fn digits_of_column(column: index) -> Digits {
  let place = over_column_inner(column);
  let line = over_places_x(place);
  let plane = over_places_y(line);
  let outer = over_places_z(plane);
  return Digits(outer * given.column_inner + (column - place * given.column_inner),
                plane - outer * given.places_z, line - plane * given.places_y,
                place - line * given.places_x);
}

fn offset_in_right(z: index, y: index, x: index) -> index {
  return z * given.right_z + y * given.right_y + x * given.right_x;
}

fn column_of(batch: index, digits: Digits) -> Column {
  let z = digits.z * given.step_z + given.origin_z;
  let y = digits.y * given.step_y + given.origin_y;
  let x = digits.x * given.step_x + given.origin_x;
  let start = batch * given.right_group + digits.rest * given.right_column;
  return Column(start + offset_in_right(z, y, x), z, y, x);
}

fn term_of(digits: Digits) -> Term {
  let z = digits.z * given.tap_step_z;
  let y = digits.y * given.tap_step_y;
  let x = digits.x * given.tap_step_x;
  let left = digits.rest * given.left_term + digits.z * given.left_z + digits.y * given.left_y +
             digits.x * given.left_x;
  return Term(left, digits.rest * given.right_term + offset_in_right(z, y, x), z, y, x);
}

fn left_start(batch: index) -> index {
  return batch * given.left_group;
}

fn column_at(batch: index, column: index) -> Column {
  return column_of(batch, digits_of_column(column));
}

fn term_at(k: index) -> Term {
  let tap = over_term_inner(k);
  let line = over_taps_x(tap);
  let plane = over_taps_y(line);
  let outer = over_taps_z(plane);
  return term_of(Digits(outer + (k - tap * given.term_inner), plane - outer * given.taps_z,
                        line - plane * given.taps_y, tap - line * given.taps_x));
}

// In the padding it reads the first element instead, so that there is no branch.
fn right_at(term: Term, column: Column) -> value {
  let z = column.z + term.z;
  let y = column.y + term.y;
  let x = column.x + term.x;
  let is_inside = ((z | y | x) >= 0) & (z < given.size_z) & (y < given.size_y) & (x < given.size_x);
  let element = load_right(select(index(0), column.right + term.right, is_inside));
  return select(value(0), element, is_inside);
}

// The items are [o, g, p] or [o, p, g], so their `rest` counts [o, g].
fn depthwise(item: index) {
  let digits = digits_of_column(item);
  let sample = over_planes(digits.rest);
  let batch = digits.rest - sample * given.planes;
  let column = column_of(batch, Digits(sample, digits.z, digits.y, digits.x));
  var sum = value(0);
  for (var z = index(0); z < given.taps_z; z++) {
    for (var y = index(0); y < given.taps_y; y++) {
      for (var x = index(0); x < given.taps_x; x++) {
        let term = term_of(Digits(0, z, y, x));
        let left = load_left(left_start(batch) + term.left);
        sum = value_multiply_add(left, right_at(term, column), sum);
      }
    }
  }
  finish(item, sum);
}
