// Images are [planes, size_y, size_x], and patches [planes, taps_y, taps_x, places_y, places_x].

fn unfold(item: index) {
  let line = over_places_x(item);
  let tap = over_places_y(line);
  let tap_line = over_taps_x(tap);
  let plane = over_taps_y(tap_line);
  let y = (line - tap * given.places_y) * given.stride_y +
          (tap_line - plane * given.taps_y) * given.dilation_y - given.padding_y;
  let x = (item - line * given.places_x) * given.stride_x +
          (tap - tap_line * given.taps_x) * given.dilation_x - given.padding_x;
  var element = value(0);
  if (y >= 0 && y < given.size_y && x >= 0 && x < given.size_x) {
    element = load_input((plane * given.size_y + y) * given.size_x + x);
  }
  store_result(item, element);
}

// The taps from `first` to `last`, a period apart, meet a position of the padded image.
struct Meetings {
  first: index,
  last: index,
}

fn meetings(at: index, taps: index, places: index, stride: index, dilation: index) -> Meetings {
  let beyond = max(at - (places - 1) * stride, index(0));
  var first = (beyond + dilation - 1) / dilation;
  let last = min(at / dilation, taps - 1);
  while (first <= last && (at - first * dilation) % stride != 0) { first++; }
  return Meetings(first, last);
}

fn fold(item: index) {
  let line = over_size_x(item);
  let plane = over_size_y(line);
  let y = line - plane * given.size_y + given.padding_y;
  let x = item - line * given.size_x + given.padding_x;
  let down = meetings(y, given.taps_y, given.places_y, given.stride_y, given.dilation_y);
  let across = meetings(x, given.taps_x, given.places_x, given.stride_x, given.dilation_x);
  var sum = value(0);
  for (var i = down.first; i <= down.last; i += given.period_y) {
    let place_y = (y - i * given.dilation_y) / given.stride_y;
    for (var j = across.first; j <= across.last; j += given.period_x) {
      let tap = (plane * given.taps_y + i) * given.taps_x + j;
      let place_x = (x - j * given.dilation_x) / given.stride_x;
      sum = value_add(sum, load_input((tap * given.places_y + place_y) * given.places_x + place_x));
    }
  }
  store_result(item, sum);
}
