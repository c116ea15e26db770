// A group searches one part of `width` lines, with `depth` lanes for each.

var<workgroup> lane_keys: array<natural, LANES>;
var<workgroup> lane_places: array<i32, LANES>;

// For the passes that lack these ports.
fn load_positions(i: index) -> i64 { return i64(0); }
fn store_new_keys(i: index, x: natural) {}

fn search_part(group: index, lane: index) {
  let across = given.across != 0u;
  let strip = over_parts(group);
  let part = group - strip * given.parts;
  let level = select(lane & (given.depth - 1), over_width(lane), across);
  let line = strip * given.width + select(over_depth(lane), lane & (given.width - 1), across);
  let begin = part * given.part;
  let step = select(index(1), given.lines, across);
  let first = select(line * given.length, line, across) + begin * step;
  let count = select(index(0), min(given.part, given.length - begin), line < given.lines);

  // If no key is less than this one, the first place has it.
  var least = LAST_KEY;
  var place = i32(0);
  for (var k = level; k < count; k += given.depth) {
    let key = key_of(load_keys(first + k * step));
    if (key < least) { least = key; place = i32(k); }
  }
  let apart = select(index(1), given.width, across);
  for (var half = given.depth >> 1u; half > 0; half >>= 1u) {
    if (level >= half && level < 2 * half) { lane_keys[lane] = least; lane_places[lane] = place; }
    workgroupBarrier();
    if (level < half) {
      let key = lane_keys[lane + half * apart];
      let other = lane_places[lane + half * apart];
      if (key < least || (key == least && other < place)) { least = key; place = other; }
    }
  }
  if (level == 0 && count > 0) {
    let earlier = load_positions(first + index(place) * step);
    store_new_keys(line * given.parts + part, least);
    store_new_positions(line * given.parts + part,
                        select(earlier, i64(begin) + i64(place), IS_FIRST));
  }
}
