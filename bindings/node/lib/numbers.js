// The numbers that JavaScript has no way to write. Their slots are the codes of src/handles.h.
import { ArgumentError } from "./errors.js";
import { SLOT } from "./native.js";

export class Float {
  /** @param {number} value */
  constructor(value) {
    if (typeof value !== "number") throw new ArgumentError("Float: expected a number");
    this.value = value;
    Object.freeze(this);
  }

  get [SLOT]() {
    return -1;
  }
}

export class Complex {
  /**
   * @param {number} re
   * @param {number} im
   */
  constructor(re, im = 0) {
    if (typeof re !== "number" || typeof im !== "number") {
      throw new ArgumentError("Complex: expected numbers");
    }
    this.re = re;
    this.im = im;
    Object.freeze(this);
  }

  get [SLOT]() {
    return -2;
  }
}
