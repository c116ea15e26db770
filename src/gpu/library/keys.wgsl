// Keys: unsigned integers in the order of the elements that they stand for, so that one kernel
// serves every dtype. tni_plan_keyed_kernel gives the numbers.

const LAST_KEY = ~natural(0);

fn is_nan_bits(bits: natural) -> bool {
  return given.key_infinity != 0 && (bits & ~natural(given.key_sign)) > natural(given.key_infinity);
}

fn key_of(bits: natural) -> natural {
  let top = natural(given.key_sign);
  let is_negative_float = given.key_infinity != 0 && (bits & top) != 0;
  let key = select(bits ^ top, top - (bits ^ top), is_negative_float) ^ natural(given.key_flip);
  return select(key, natural(given.key_of_nan), is_nan_bits(bits));
}
