// The cache is [slots, heads, width], and a token has `given.token` elements.
fn write_runs(item: index) {
  let run = over_run(item);
  let slot = load_slots(run);
  if (slot >= 0) { store_cache(slot * given.token + (item - run * given.run), load_tokens(item)); }
}
