// A row has an item for each pair, and then one for each element that does not turn.
fn turn(item: index) {
  let row = over_each(item);
  let pair = item - row * given.each;
  let start = row * (given.each + given.pairs);
  if (pair >= given.pairs) {
    store_output(start + given.pairs + pair, load_input(start + given.pairs + pair));
    return;
  }
  let at = start + pair * given.step;
  let first = load_input(at);
  let second = load_input(at + given.apart);
  let cosine = load_cosines(row * given.pairs + pair);
  let sine = load_sines(row * given.pairs + pair);
  store_output(at, first * cosine - second * sine);
  store_output(at + given.apart, second * cosine + first * sine);
}
