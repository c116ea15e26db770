fn add_counts(a: i64, b: i64) -> i64 {
  let sum = whole_add(a, b);
  return select(sum, i64(-1), (a | b | sum) < 0);
}

// Of the counts. The items are [rows, runs].
struct Run {
  number: index,
  begin: index,
  end: index,
}

fn run_of(item: index) -> Run {
  let row = over_runs(item);
  let number = item - row * given.runs;
  let origin = row * given.length;
  return Run(number, origin + number * RUN, origin + min((number + 1) * RUN, given.length));
}

fn total_run(item: index) {
  let run = run_of(item);
  var sum = i64(0);
  for (var at = run.begin; at < run.end; at++) { sum = add_counts(sum, load_counts(at)); }
  store_totals(item, sum);
}

fn count_run(item: index) {
  let run = run_of(item);
  var sum = i64(0);
  if (run.number > 0) { sum = load_carried(item - 1); }
  for (var at = run.begin; at < run.end; at++) {
    sum = add_counts(sum, load_counts(at));
    store_totals(at, sum);
  }
}

fn find_segment(item: index) {
  let row = over_length(item);
  let position = item - row * given.length;
  var passed = index(0);
  for (var end = given.segments + 1; passed < end;) {
    let middle = (passed + end) >> 1u;
    let bound = load_bounds(row * (given.segments + 1) + middle);
    if (bound <= position) { passed = middle + 1; } else { end = middle; }
  }
  store_numbers(item, select(passed - 1, given.segments, passed == 0));
}

fn bits_set_in(word: u32) -> i32 {
  let twos = word - ((word >> 1u) & 0x55555555u);
  let fours = (twos & 0x33333333u) + ((twos >> 2u) & 0x33333333u);
  return i32((((fours + (fours >> 4u)) & 0x0F0F0F0Fu) * 0x01010101u) >> 24u);
}

// A word has a bit for each of 32 elements.
fn mark(item: index) {
  var word = 0u;
  for (var bit = index(0); bit < min(index(32), given.length - item * 32); bit++) {
    word |= select(0u, 1u, load_input(item * 32 + bit)) << u32(bit);
  }
  store_words(item, word);
  store_counts(item, bits_set_in(word));
}

fn list_mark(item: index) {
  let rest = load_words(item >> 5u) >> u32(item & 31);
  if ((rest & 1u) != 0u) {
    store_positions(load_totals(item >> 5u) - index(bits_set_in(rest)), item);
  }
}

fn unravel(item: index) {
  let steps = over_stride(load_positions(item));
  store_output(item, steps - over_size(steps) * given.size);
}
