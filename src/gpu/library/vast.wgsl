// A set whose variance overflows is standardised in units that are larger by a power of two.

const SHRINK = 0x1p-88;
const GROW = 0x1p88;

// What its elements are multiplied by first.
fn shrinkage_for(variance: real) -> real { return select(SHRINK, 1.0, real_is_finite(variance)); }

fn shrunk_square(square: real) -> real { return opaque(opaque(square * SHRINK) * SHRINK); }
