// Sums of products, for kernels/tiles.c. The kernel's own file says where the factors are:
//
//   fn left_start(batch: index) -> index                   to which rows and terms add offsets
//   fn term_at(k: index) -> Term                           whose member `left` is that offset
//   fn column_at(batch: index, column: index) -> Column
//   fn right_at(term: Term, column: Column) -> value
//
// A thread sums a block of ROWS by COLUMNS. The last row and column stand in for those past the
// edge. Results are [parts, batch, rows, columns], where each part covers some of the depth.

alias Line = array<value, COLUMNS>;
alias Lefts = array<value, 8>;

// The rows are spelt out, since a compiler that leaves a loop over them keeps the sums in memory.
struct Sums {
  a: Line,
  b: Line,
  c: Line,
  d: Line,
  e: Line,
  f: Line,
  g: Line,
  h: Line,
}

fn line_plus(sums: Line, left: value, right: Line) -> Line {
  var line = sums;
  var factors = right;
  for (var j = 0; j < COLUMNS; j++) { line[j] = value_multiply_add(left, factors[j], line[j]); }
  return line;
}

fn add_term(sums: ptr<function, Sums>, left: Lefts, right: Line) {
  (*sums).a = line_plus((*sums).a, left[0], right);
  if (ROWS == 1) { return; }
  (*sums).b = line_plus((*sums).b, left[1], right);
  (*sums).c = line_plus((*sums).c, left[2], right);
  (*sums).d = line_plus((*sums).d, left[3], right);
  if (ROWS == 4) { return; }
  (*sums).e = line_plus((*sums).e, left[4], right);
  (*sums).f = line_plus((*sums).f, left[5], right);
  (*sums).g = line_plus((*sums).g, left[6], right);
  (*sums).h = line_plus((*sums).h, left[7], right);
}

fn row_at(start: index, row: index) -> index {
  return start + min(row, given.rows - 1) * given.left_row;
}

fn finish(at: index, sum: value) {
  var total = value_add(value_mul(given.alpha, sum), value_mul(given.beta, load_addend(at)));
  if (CLAMPS) { total = value_minimum(value_maximum(total, given.low), given.high); }
  store_result(at, total);
}

// The columns of the block are `apart`.
fn finish_block(sums: Sums, matrix: index, row: index, column: index, apart: index) {
  var rest = sums;
  let rows = min(index(ROWS), given.rows - row);
  let end = min(column + COLUMNS * apart, given.columns);
  // Moving the sums up keeps them in registers, with one copy of the code that stores.
  for (var r = index(0); r < rows; r++) {
    let first = (matrix * given.rows + row + r) * given.columns;
    var line = rest.a;
    for (var c = column; c < end; c += apart) {
      finish(first + c, line[0]);
      for (var j = 1; j < COLUMNS; j++) { line[j - 1] = line[j]; }
    }
    rest = Sums(rest.b, rest.c, rest.d, rest.e, rest.f, rest.g, rest.h, rest.h);
  }
}

// Each thread reads for itself. Neighbours take the `strands` of a run of terms, and then columns.
fn by_blocks(item: index) {
  let block = over_strands(item);
  let strand = item - block * given.strands;
  let band = over_across(block);
  let layer = over_down(band);
  let run = over_batch(layer);
  let batch = layer - run * given.batch;
  let row = (band - layer * given.down) * ROWS;
  let column = (block - band * given.across) * COLUMNS;

  let start = left_start(batch);
  var rows: array<index, ROWS>;
  var columns: array<Column, COLUMNS>;
  for (var i = 0; i < ROWS; i++) { rows[i] = row_at(start, row + index(i)); }
  for (var j = 0; j < COLUMNS; j++) {
    columns[j] = column_at(batch, min(column + index(j), given.columns - 1));
  }
  var sums: Sums;
  let end = min((run + 1) * given.run, given.depth);
  for (var k = run * given.run + strand; k < end; k += given.strands) {
    let term = term_at(k);
    var left: Lefts;
    var right: Line;
    for (var i = 0; i < ROWS; i++) { left[i] = load_left(rows[i] + term.left); }
    for (var j = 0; j < COLUMNS; j++) { right[j] = right_at(term, columns[j]); }
    add_term(&sums, left, right);
  }
  finish_block(sums, (run * given.strands + strand) * given.batch + batch, row, column, 1);
}

// A group has 16 by 16 blocks, and brings STEP terms of them at a time into workgroup memory. Its
// lines are padded so that a warp which stores along the depth meets every bank.
const STEP = 8;
const LEFT_PITCH = 16 * ROWS + 4;
const RIGHT_PITCH = 16 * COLUMNS + 4;
var<workgroup> left_tile: array<value, STEP * LEFT_PITCH>;
var<workgroup> right_tile: array<value, STEP * RIGHT_PITCH>;

// What a lane brings: one term, of every 32nd row or column from `first`.
struct Share {
  term: index,
  first: index,
}

fn share_of(lane: index, along_depth: u32) -> Share {
  if (along_depth != 0u) { return Share(lane & 7, lane >> 3u); }
  return Share(lane >> 5u, lane & 31);
}

fn by_tiles(group: index, lane: index) {
  let band = over_across(group);
  let layer = over_down(band);
  let run = over_batch(layer);
  let batch = layer - run * given.batch;
  let row = (band - layer * given.down) * (16 * ROWS);
  let column = (group - band * given.across) * (16 * COLUMNS);
  let own_row = (lane >> 4u) * ROWS;
  let own_column = lane & 15;

  let of_left = share_of(lane, given.left_along_depth);
  let of_right = share_of(lane, given.right_along_depth);
  let start = left_start(batch);
  var rows: array<index, ROWS / 2>;
  var columns: array<Column, COLUMNS / 2>;
  for (var i = 0; i < ROWS / 2; i++) {
    rows[i] = row_at(start, row + of_left.first + index(32 * i));
  }
  for (var j = 0; j < COLUMNS / 2; j++) {
    columns[j] = column_at(batch, min(column + of_right.first + index(32 * j), given.columns - 1));
  }
  var sums: Sums;
  let begin = run * given.run;
  let end = min(begin + given.run, given.depth);
  // The loads of a step are in flight while the step before it is summed.
  for (var k = begin; k < end + STEP; k += STEP) {
    var next_left = array<value, ROWS / 2>();
    var next_right = array<value, COLUMNS / 2>();
    if (k + of_left.term < end) {
      let term = term_at(k + of_left.term);
      for (var i = 0; i < ROWS / 2; i++) { next_left[i] = load_left(rows[i] + term.left); }
    }
    if (k + of_right.term < end) {
      let term = term_at(k + of_right.term);
      for (var j = 0; j < COLUMNS / 2; j++) { next_right[j] = right_at(term, columns[j]); }
    }
    if (k > begin) {
      for (var t = 0; t < STEP; t++) {
        var left: Lefts;
        var right: Line;
        for (var j = 0; j < COLUMNS; j++) {
          right[j] = right_tile[index(t * RIGHT_PITCH + 16 * j) + own_column];
        }
        for (var i = 0; i < ROWS; i++) { left[i] = left_tile[index(t * LEFT_PITCH + i) + own_row]; }
        add_term(&sums, left, right);
      }
    }
    workgroupBarrier();
    for (var i = 0; i < ROWS / 2; i++) {
      left_tile[of_left.term * LEFT_PITCH + of_left.first + index(32 * i)] = next_left[i];
    }
    for (var j = 0; j < COLUMNS / 2; j++) {
      right_tile[of_right.term * RIGHT_PITCH + of_right.first + index(32 * j)] = next_right[j];
    }
    workgroupBarrier();
  }
  finish_block(sums, run * given.batch + batch, row + own_row, column + own_column, 16);
}

// The partial sums are [parts, count], and the items [parts / fan, count].
fn add_parts(item: index) {
  let first = over_count(item) * given.fan;
  let at = item - over_count(item) * given.count;
  var sum = value(0);
  for (var part = first; part < min(first + given.fan, given.parts); part++) {
    sum = value_add(sum, load_partials(part * given.count + at));
  }
  finish(item, sum);
}
