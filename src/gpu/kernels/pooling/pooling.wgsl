// The input is [outer, from_z, from_y, from_x, inner], and the result [outer, to_z, ..., inner].

const MAXIMUM = 0;
const AVERAGE = 1;
const SPREAD_MAXIMUM = 2;
const SPREAD_AVERAGE = 3;

// Each call names its axis by a literal, so the choices among these cost nothing.
fn on_axis(axis: i32, z: index, y: index, x: index) -> index {
  return select(select(x, y, axis == 1), z, axis == 0);
}

// `count` taps of the input, `gap` apart.
struct Span {
  first: index,
  count: index,
  gap: index,
  counted: index,  // towards a divisor
}

// How many taps of a window lie less than `distance` after its first.
fn taps_within(axis: i32, distance: index) -> index {
  let last = max(distance - 1, index(0));
  let taps = on_axis(axis, over_dilation_z(last), over_dilation_y(last), over_dilation_x(last)) + 1;
  let kernel = on_axis(axis, given.kernel_z, given.kernel_y, given.kernel_x);
  return select(min(taps, kernel), index(0), distance <= 0);
}

fn sliding_span(axis: i32, at: index, size: index) -> Span {
  let padding = on_axis(axis, given.padding_z, given.padding_y, given.padding_x);
  let gap = on_axis(axis, given.dilation_z, given.dilation_y, given.dilation_x);
  let start = at * on_axis(axis, given.stride_z, given.stride_y, given.stride_x) - padding;
  let skipped = taps_within(axis, -start);
  let count = taps_within(axis, size - start) - skipped;
  let padded = taps_within(axis, size + padding - start);
  return Span(start + skipped * gap, count, gap, select(count, padded, given.padding_counts != 0u));
}

fn strides_in(axis: i32, length: index) -> index {
  return on_axis(axis, over_stride_z(length), over_stride_y(length), over_stride_x(length));
}

// The sliding windows, of `size`, that start no later than `at` and end no sooner.
fn covering_span(axis: i32, at: index, size: index) -> Span {
  let padded = at + on_axis(axis, given.padding_z, given.padding_y, given.padding_x);
  let gaps = on_axis(axis, given.kernel_z, given.kernel_y, given.kernel_x) - 1;
  let before = padded - gaps * on_axis(axis, given.dilation_z, given.dilation_y, given.dilation_x);
  let first = select(strides_in(axis, max(before - 1, index(0))) + 1, index(0), before <= 0);
  return Span(first, max(min(strides_in(axis, padded) + 1, size) - first, index(0)), 1, 0);
}

fn over_to(axis: i32, i: index) -> index {
  return on_axis(axis, over_to_z(i), over_to_y(i), over_to_x(i));
}

fn over_from(axis: i32, i: index) -> index {
  return on_axis(axis, over_from_z(i), over_from_y(i), over_from_x(i));
}

// Adaptive windows cover an element just as that element would cover them.
fn span_of(axis: i32, at: index) -> Span {
  if (axis == 0 && !IS_DEEP) { return Span(0, 1, 1, 1); }
  let size = on_axis(axis, given.from_z, given.from_y, given.from_x);
  if (ADAPTS) {
    let first = over_to(axis, at * size);
    let count = over_to(axis, (at + 1) * size - 1) + 1 - first;
    return Span(first, count, 1, count);
  }
  if (ACTION >= SPREAD_MAXIMUM) { return covering_span(axis, at, size); }
  return sliding_span(axis, at, size);
}

// The taps that counted in the average at `at` of the input.
fn counted_in(axis: i32, at: index) -> index {
  if (axis == 0 && !IS_DEEP) { return 1; }
  let size = on_axis(axis, given.to_z, given.to_y, given.to_x);
  if (ADAPTS) { return over_from(axis, (at + 1) * size - 1) + 1 - over_from(axis, at * size); }
  return sliding_span(axis, at, size).counted;
}

fn real_share(sum: real, parts: real) -> real { return real_div(sum, parts); }
fn whole_share(sum: whole, parts: whole) -> whole { return whole_quotient(sum, parts); }

fn divided(sum: value, z: index, y: index, x: index) -> value {
  let counted = value(z) * value(y) * value(x);
  return value_share(sum, select(given.divisor, counted, given.divisor == value(0)));
}

struct Window {
  z: Span,
  y: Span,
  x: Span,
  start: index,  // of its channel in the input
  pixel: index,  // of the result
}

fn window_of(item: index) -> Window {
  let place = over_inner(item);
  let line = over_to_x(place);
  let plane = over_to_y(line);
  let outer = over_to_z(plane);
  let start = outer * given.from_z * given.from_y * given.from_x * given.inner;
  return Window(span_of(0, plane - outer * given.to_z), span_of(1, line - plane * given.to_y),
                span_of(2, place - line * given.to_x), start + (item - place * given.inner),
                place - outer * given.to_z * given.to_y * given.to_x);
}

// A sum, or a maximum and its pixel, which is -1 if there is none.
struct Tally {
  amount: value,
  pixel: index,
}

fn no_tally() -> Tally {
  return Tally(select(value(0), given.lowest, ACTION == MAXIMUM), -1);
}

// The first of equal maxima wins, or the last NaN, in whichever order they meet.
fn merged(a: Tally, b: Tally) -> Tally {
  if (ACTION != MAXIMUM) { return Tally(value_add(a.amount, b.amount), -1); }
  let beats = value_lt(a.amount, b.amount) | (value_eq(a.amount, b.amount) & (b.pixel < a.pixel));
  let spoils = value_is_nan(b.amount) & (!value_is_nan(a.amount) | (b.pixel > a.pixel));
  let wins = (b.pixel >= 0) & ((a.pixel < 0) | beats | spoils);
  return Tally(select(a.amount, b.amount, wins), select(a.pixel, b.pixel, wins));
}

fn tap_of(window: Window, deep: index, down: index, across: index) -> Tally {
  let z = window.z.first + deep * window.z.gap;
  let y = window.y.first + down * window.y.gap;
  let x = window.x.first + across * window.x.gap;
  let pixel = (z * given.from_y + y) * given.from_x + x;
  let at = window.start + pixel * given.inner;
  if (ACTION == SPREAD_MAXIMUM && load_indices(at) != window.pixel) { return no_tally(); }
  let amount = load_input(at);
  if (ACTION != SPREAD_AVERAGE) { return Tally(amount, pixel); }
  return Tally(divided(amount, counted_in(0, z), counted_in(1, y), counted_in(2, x)), pixel);
}

fn announce(item: index, window: Window, tally: Tally) {
  var amount = tally.amount;
  if (ACTION == AVERAGE) {
    amount = divided(amount, window.z.counted, window.y.counted, window.x.counted);
  }
  store_result(item, amount);
  if (ACTION == MAXIMUM) { store_indices(item, tally.pixel); }
}

fn by_threads(item: index) {
  let window = window_of(item);
  var tally = no_tally();
  for (var z = index(0); z < window.z.count; z++) {
    for (var y = index(0); y < window.y.count; y++) {
      for (var x = index(0); x < window.x.count; x++) {
        tally = merged(tally, tap_of(window, z, y, x));
      }
    }
  }
  announce(item, window, tally);
}

var<workgroup> tallies: array<Tally, LANES>;

fn by_teams(group: index, lane: index) {
  let item = group * over_team(LANES) + over_team(lane);
  let member = lane & (given.team - 1);
  let window = window_of(min(item, given.results - 1));
  var tally = no_tally();
  let taps = window.z.count * window.y.count * window.x.count;
  for (var tap = member; tap < taps; tap += given.team) {
    let line = tap / window.x.count;
    let z = line / window.y.count;
    let x = tap - line * window.x.count;
    tally = merged(tally, tap_of(window, z, line - z * window.y.count, x));
  }
  for (var half = given.team >> 1u; half > 0; half >>= 1u) {
    if (member >= half && member < 2 * half) { tallies[lane] = tally; }
    workgroupBarrier();
    if (member < half) { tally = merged(tally, tallies[lane + half]); }
  }
  if (member == 0 && item < given.results) { announce(item, window, tally); }
}
