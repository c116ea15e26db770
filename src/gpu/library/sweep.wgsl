// A lane's part in a sweep: see kernels/lines/sweep.h. The elements are [outer, length, inner].
// The kernel's file has `fn tally_of(share: Share, k: index, origin: real) -> Tally`, and its own
// `no_tally` and `joined_tallies` unless the three numbers are sums.

struct Tally {
  first: real,
  second: real,
  third: real,
}

// The lane has the elements from `begin` to `end`, `given.depth` apart. A lane that is left over
// has none, of the last line.
struct Share {
  line: index,
  start: index,
  part: index,
  level: index,
  begin: index,
  end: index,
  is_used: bool,
  leads: bool,
}

fn no_tally() -> Tally { return Tally(0.0, 0.0, 0.0); }

fn joined_tallies(a: Tally, b: Tally) -> Tally {
  return Tally(a.first + b.first, a.second + b.second, a.third + b.third);
}

fn share_of_lane(group: index, lane: index) -> Share {
  let strip = over_launched(group);
  let part = group - strip * given.launched;
  let row = over_abreast(lane);
  let level = row & (given.depth - 1);
  let wanted = strip * given.breadth + (over_depth(row) - row) * given.abreast + lane;
  let is_used = wanted < given.lines;
  let line = min(wanted, given.lines - 1);
  let outer = over_inner(line);
  let start = outer * given.length * given.inner + (line - outer * given.inner);
  let end = select(index(0), min((part + 1) * given.part, given.length), is_used);
  return Share(line, start, part, level, part * given.part + level, end, is_used,
               is_used && part == 0 && level == 0);
}

// The position of element `k` of the line.
fn along(share: Share, k: index) -> index { return share.start + k * given.inner; }

// In fours, so that the loads overlap.
fn tally_of_share(share: Share, origin: real) -> Tally {
  var tally = no_tally();
  var k = share.begin;
  for (; UNROLLS && k + 3 * given.depth < share.end; k += 4 * given.depth) {
    let a = tally_of(share, k, origin);
    let b = tally_of(share, k + given.depth, origin);
    let c = tally_of(share, k + 2 * given.depth, origin);
    let d = tally_of(share, k + 3 * given.depth, origin);
    tally = joined_tallies(tally, joined_tallies(joined_tallies(a, b), joined_tallies(c, d)));
  }
  for (; k < share.end; k += given.depth) {
    tally = joined_tallies(tally, tally_of(share, k, origin));
  }
  return tally;
}

fn tally_of_parts(share: Share) -> Tally {
  var tally = no_tally();
  for (var part = share.level; part < given.parts; part += given.depth) {
    let at = 3 * (share.line * given.parts + part);
    let found = Tally(load_tallies(at), load_tallies(at + 1), load_tallies(at + 2));
    tally = joined_tallies(tally, found);
  }
  return tally;
}

var<workgroup> lane_tallies: array<Tally, LANES>;

fn tally_of_partner(own: Tally, lane: index, apart: index) -> Tally {
  if (apart < WARP_LANES) {
    return Tally(from_warp(own.first, i32(apart)), from_warp(own.second, i32(apart)),
                 from_warp(own.third, i32(apart)));
  }
  lane_tallies[lane] = own;
  workgroupBarrier();
  let other = lane_tallies[lane ^ apart];
  workgroupBarrier();
  return other;
}

// Every lane of the group must call it. It is the whole line's only if CONCLUDES; if not, the
// kernel has nothing more to do.
fn tally_of_line(share: Share, lane: index, origin: real) -> Tally {
  var tally: Tally;
  if (TALLIES) { tally = tally_of_share(share, origin); } else { tally = tally_of_parts(share); }
  for (var apart = given.abreast; apart < given.abreast * given.depth; apart <<= 1u) {
    tally = joined_tallies(tally, tally_of_partner(tally, lane, apart));
  }
  if (!CONCLUDES && share.is_used && share.level == 0) {
    let at = 3 * (share.line * given.parts + share.part);
    store_tallies(at, tally.first);
    store_tallies(at + 1, tally.second);
    store_tallies(at + 2, tally.third);
  }
  return tally;
}

// A tally of exponentials has their greatest argument, and their sum in units of the greatest.
fn no_exponentials() -> Tally { return Tally(real_neg(infinity()), 0.0, 0.0); }

fn joined_exponentials(a: Tally, b: Tally) -> Tally {
  let rises = real_lt(a.first, b.first);
  let gap = select(real_neg(real_abs(a.first - b.first)), 0.0, real_eq(a.first, b.first));
  let lesser = select(b.second, a.second, rises) * real_exp(gap);
  return Tally(select(a.first, b.first, rises), select(a.second, b.second, rises) + lesser, 0.0);
}

// An infinite peak leaves no probabilities.
fn sum_of_exponentials(tally: Tally) -> real {
  return select(not_a_number(), tally.second, real_is_finite(tally.first));
}
