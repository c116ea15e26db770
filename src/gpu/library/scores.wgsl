// The scores of attention. In a block of them, a line is one query of one head.

fn masked_score(score: real, at: index) -> real {
  let mask = load_mask(at);
  if (MASK_IS_BOOL) { return score + select(real_neg(infinity()), 0.0, mask != 0.0); }
  return score + mask;
}

fn score_in_block(share: Share, k: index) -> real {
  let behind = given.diagonal + (share.line - over_queries(share.line) * given.queries) - k;
  if (behind < 0 || (given.window > 0 && behind >= given.window)) { return real_neg(infinity()); }
  return masked_score(load_scores(along(share, k)), along(share, k));
}

// A query that sees no key has the total 0.
fn weight_of_score(score: real, peak: real, inverse_total: real) -> real {
  return real_exp(score - peak) * inverse_total;
}

fn inverse_of_total(sum: real) -> real {
  return select(real_div(1.0, sum), 0.0, real_eq(sum, 0.0));
}

// The bits of tni_draw_dropped: each key has a run of words for each strip of 32 queries.
fn is_dropped(head: index, query: index, key: index) -> bool {
  let run = u64(query >> 5u) * u64(given.keys) + u64(key);
  let block = philox_block(u64(load_seed(0)), run * 8lu + u64((query & 31) >> 2u), u64(head));
  return philox_word(block, u32(query & 3)) < u32(given.limit);
}

// What dropout multiplies a weight by.
fn boost_in_block(share: Share, k: index) -> real {
  if (!DROPS) { return 1.0; }
  let head = over_queries(share.line);
  let query = given.first_query + (share.line - head * given.queries);
  return select(given.boost, opaque(0.0), is_dropped(head, query, k));
}
