// The elements are [outer, length, inner], and the items [outer, runs, inner].

struct Run {
  number: index,
  first: index,
  count: index,
}

fn run_of(item: index) -> Run {
  let row = over_inner(item);
  let outer = over_runs(row);
  let number = row - outer * given.runs;
  let first = (outer * given.length + number * RUN) * given.inner + (item - row * given.inner);
  return Run(number, first, min(index(RUN), given.length - number * RUN));
}

fn total_of_run(item: index) {
  let run = run_of(item);
  var folded = given.init;
  for (var k = index(0); k < run.count; k++) {
    folded = combine(folded, element(run.first + k * given.inner));
  }
  store_totals(item, folded);
}

fn scan_run(item: index) {
  let run = run_of(item);
  var folded = given.init;
  if (run.number > 0) { folded = load_carried(item - given.inner); }
  for (var k = index(0); k < run.count; k++) {
    folded = combine(folded, element(run.first + k * given.inner));
    store_output(run.first + k * given.inner, folded);
  }
}
