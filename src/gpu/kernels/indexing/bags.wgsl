fn is_in_bag(position: index) -> bool {
  return load_numbers(position) < given.count && load_rows(position) != given.padding;
}

// The items are [length, width]. Each gets its position if it has its bag's maximum, or else
// `length`.
fn find_tie(item: index) {
  let position = over_width(item);
  let column = item - position * given.width;
  var tie = given.length;
  if (is_in_bag(position)) {
    let own = load_table(load_rows(position) * given.width + column);
    let most = load_maxima(load_numbers(position) * given.width + column);
    if (real_is_nan(own) || real_eq(own, most)) { tie = position; }
  }
  store_ties(item, tie);
}

// The items are [count, width]. `chosen` holds the first tie, and gets its row.
fn choose_row(item: index) {
  let position = load_chosen(item);
  var row = given.table_rows;
  var most = real(0);
  if (position < i64(given.length)) {
    row = load_rows(index(position));
    most = load_table(row * given.width + (item - over_width(item) * given.width));
  }
  store_chosen(item, i64(row));
  store_maxima(item, most);
}

// A team has each position.
fn dot_with_bag(group: index, lane: index) {
  let position = group * over_team(LANES) + over_team(lane);
  let member = lane & (given.team - 1);
  var sum = real(0);
  if (position < given.length && is_in_bag(position)) {
    let row = load_rows(position) * given.width;
    let bag = load_numbers(position) * given.width;
    for (var column = member; column < given.width; column += given.team) {
      sum += load_table(row + column) * load_of_bags(bag + column);
    }
  }
  sum = team_sum(sum, lane, given.team);
  if (position < given.length && member == 0) { store_dots(position, sum); }
}
