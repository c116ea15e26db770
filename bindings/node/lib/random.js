import { ArgumentError } from "./errors.js";
import { native, SLOT } from "./native.js";

/** @import { GeneratorState } from "../types/index.js" */

/**
 * As in PyTorch, a negative number stands for its bits.
 * @param {string} what
 * @param {number | bigint} value
 */
function wordOf(what, value) {
  const isWhole = typeof value === "bigint" || Number.isSafeInteger(value);
  if (isWhole && value >= -(2n ** 63n) && value < 2n ** 64n) return BigInt(value);
  throw new ArgumentError(`${what} must be a whole number of 64 bits, got ${String(value)}`);
}

/**
 * @param {Generator | null} generator null for the default one
 * @returns {GeneratorState}
 */
function stateOf(generator) {
  const words = new BigUint64Array(2);
  native.getState(generator, words);
  return { seed: words[0], position: words[1] };
}

/**
 * @param {Generator | null} generator
 * @param {{ seed: number | bigint, position: bigint }} state
 */
function restore(generator, { seed, position }) {
  const words = BigUint64Array.of(wordOf("a seed", seed), wordOf("a position", position));
  native.setState(generator, words);
}

export class Generator {
  /** @param {number | bigint} seed */
  constructor(seed) {
    this[SLOT] = native.newGenerator(this);
    this.manualSeed(seed);
  }

  /** @param {number | bigint} seed */
  manualSeed(seed) {
    restore(this, { seed, position: 0n });
    return this;
  }

  getState() {
    return stateOf(this);
  }

  /** @param {GeneratorState} state */
  setState(state) {
    restore(this, state);
  }
}

/** @param {number | bigint} seed */
export function manualSeed(seed) {
  restore(null, { seed, position: 0n });
}

export function getRngState() {
  return stateOf(null);
}

/** @param {GeneratorState} state */
export function setRngState(state) {
  restore(null, state);
}
