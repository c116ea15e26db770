// As in cpu/kernels/indexing/transfer.h. The other actions multiply.
const ADD = 2;
const MAXIMUM = 4;
const MINIMUM = 5;

// The elements [outer, :, column] of any of the arrays.
struct Line {
  outer: index,
  column: index,
}

// A position on a line, and the index there.
struct Spot {
  line: Line,
  at: index,
  key: index,
}

fn on_line(line: Line, at: index, length: index) -> index {
  return (line.outer * length + at) * given.inner + line.column;
}

fn key_at(line: Line, at: index) -> index {
  return load_indices(on_line(line, at, given.length));
}

fn source_at(line: Line, at: index) -> index {
  if (HAS_SOURCES) { return load_sources(on_line(line, at, given.length)); }
  return at;
}

fn spot_of(item: index) -> Spot {
  let row = over_inner(item);
  let outer = over_length(row);
  return Spot(Line(outer, item - row * given.inner), row - outer * given.length,
              load_indices(item));
}

fn ends_run(spot: Spot) -> bool {
  if (spot.at + 1 == given.length) { return true; }
  return key_at(spot.line, spot.at + 1) != spot.key;
}

// By steps that double while they stay within the run, and then halve.
fn start_of_run(spot: Spot) -> index {
  var first = spot.at;
  var grows = true;
  for (var step = index(1); step > 0; step = select(step >> 1u, step * 2, grows)) {
    var is_within = step <= first;
    if (is_within) { is_within = key_at(spot.line, first - step) == spot.key; }
    if (is_within) { first -= step; } else { grows = false; }
  }
  return first;
}

fn combined(a: value, b: value) -> value {
  if (given.action == ADD) { return value_add(a, b); }
  if (given.action == MAXIMUM) { return value_maximum(a, b); }
  if (given.action == MINIMUM) { return value_minimum(a, b); }
  return value_mul(a, b);
}

fn term_at(line: Line, at: index) -> value {
  let source = source_at(line, at);
  if (source == given.skipped) { return given.identity; }
  return value_mul(load_plain(on_line(line, source, given.source_count)),
                   load_scales(on_line(line, at, given.length)));
}

// From blocks of at most `widest` positions. Pieces of one size are combined among themselves first.
fn fold_span(line: Line, initial: value, begin: index, end: index, widest: index) -> value {
  var folded = given.identity;
  var part = initial;
  var part_bits = 0u;
  for (var at = begin; at < end; at += index(1) << part_bits) {
    var bits = 0u;
    var first_block = index(0);
    let room = min(end - at, widest) >> u32(LEVEL_BITS);
    while ((room >> bits) > 0 && ((at >> bits) & ((1 << LEVEL_BITS) - 1)) == 0) {
      if (bits > 0u) { first_block += given.length >> bits; }
      bits += u32(LEVEL_BITS);
    }
    if (bits != part_bits) {
      folded = combined(folded, part);
      part = given.identity;
      part_bits = bits;
    }
    if (bits == 0u) {
      part = combined(part, term_at(line, at));
    } else {
      part = combined(part, load_blocks(on_line(line, first_block + (at >> bits), given.block_count)));
    }
  }
  return combined(folded, part);
}

// The items are [outer, level_count, inner].
fn total_block(item: index) {
  let row = over_inner(item);
  let line = Line(over_level_count(row), item - row * given.inner);
  let number = row - line.outer * given.level_count;
  let begin = number * given.span;
  let key = key_at(line, begin);
  if (key >= given.size || key != key_at(line, begin + given.span - 1)) { return; }
  store_blocks(on_line(line, given.first_block + number, given.block_count),
               fold_span(line, given.identity, begin, begin + given.span, given.span - 1));
}

// The items of the rest are [outer, length, inner].

// What the run's element comes to with its terms before `end`.
fn fold_until(spot: Spot, end: index) -> value {
  return fold_span(spot.line, load_indexed(on_line(spot.line, spot.key, given.size)),
                   start_of_run(spot), end, given.length);
}

fn fold_run(item: index) {
  let spot = spot_of(item);
  if (spot.key >= given.size || !ends_run(spot)) { return; }
  store_indexed(on_line(spot.line, spot.key, given.size), fold_until(spot, spot.at + 1));
}

fn fold_earlier(item: index) {
  let spot = spot_of(item);
  store_earlier(on_line(spot.line, source_at(spot.line, spot.at), given.source_count),
                fold_until(spot, spot.at));
}

fn write_last(item: index) {
  let spot = spot_of(item);
  if (!ends_run(spot)) { return; }
  store_indexed(on_line(spot.line, spot.key, given.size),
                load_plain(on_line(spot.line, source_at(spot.line, spot.at), given.source_count)));
}
