// Lanes share nothing but workgroup memory. cuda/prelude.cuh has the other form of these.
const WARP_LANES = 1;
fn from_warp(x: real, apart: i32) -> real { return x; }
