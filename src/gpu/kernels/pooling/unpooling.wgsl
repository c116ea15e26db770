// The input is [channels, from_pixels], and the result [channels, to_pixels]. An index that is out
// of range names no pixel.

fn repool(item: index) {
  let pixel = load_indices(item);
  var element = value(0);
  if (pixel >= 0 && pixel < i64(given.from_pixels)) {
    element = load_input(over_to_pixels(item) * given.from_pixels + index(pixel));
  }
  store_result(item, element);
}

// Of the elements that name a pixel, it gets the sum or the last.
fn unpool(item: index) {
  let channel = over_to_pixels(item);
  let pixel = i64(item - channel * given.to_pixels);
  let start = channel * given.from_pixels;
  var low = start;
  var high = start + given.from_pixels;
  while (low < high) {
    let middle = low + ((high - low) >> 1u);
    if (load_sorted(middle) <= pixel) { low = middle + 1; } else { high = middle; }
  }
  var element = value(0);
  for (var at = low - 1; at >= start && load_sorted(at) == pixel; at--) {
    let found = load_input(start + load_positions(at));
    element = select(found, element + found, ACCUMULATES);
    if (!ACCUMULATES) { break; }
  }
  store_result(item, element);
}
