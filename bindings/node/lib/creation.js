// Tensors from JavaScript's data.
import { markAsUntransferable } from "node:worker_threads";

import { call } from "./calls.js";
import { checkOptions } from "./checks.js";
import { ARRAYS, isComplex } from "./elements.js";
import { ArgumentError, DTypeError, InvalidValueError, ShapeError } from "./errors.js";
import { scope } from "./lifetime.js";
import { native } from "./native.js";
import { Complex } from "./numbers.js";

/** @import { DType } from "../types/index.js" */
/** @import { Tensor } from "./tensor.js" */
/** @typedef {boolean | bigint | number | Complex} Element */
/** @typedef {ArrayBufferView & { length: number, [Symbol.toStringTag]: string }} TypedArray */

const MAX_RANK = 16;

/** The dtypes that elements have by themselves, in the order in which they promote. */
const NATURAL = /** @type {const} */ (["bool", "int64", "float32", "complex64"]);

/** @type {Partial<Record<DType, [bigint, bigint]>>} */
const RANGES = {
  uint8: [0n, 255n],
  int8: [-128n, 127n],
  int16: [-32768n, 32767n],
  int32: [-(2n ** 31n), 2n ** 31n - 1n],
  int64: [-(2n ** 63n), 2n ** 63n - 1n],
};

/**
 * @param {unknown} value
 * @returns {value is TypedArray}
 */
function isTypedArray(value) {
  return ArrayBuffer.isView(value) && "length" in value;
}

/**
 * @param {string} name
 * @param {DType | undefined} dtype
 */
function checkDType(name, dtype) {
  if (dtype !== undefined && !Object.hasOwn(ARRAYS, dtype)) {
    throw new ArgumentError(`${name}: there is no dtype '${String(dtype)}'`);
  }
}

/**
 * The dtype to read `array` as: `wanted`, which it must be able to hold, or else its own.
 * @param {string} name
 * @param {TypedArray} array
 * @param {DType} [wanted]
 */
function dtypeIn(name, array, wanted) {
  const kind = array[Symbol.toStringTag].replace("Clamped", "");
  const dtype = wanted ?? /** @type {DType} */ (kind.replace(/^Big|Array$/g, "").toLowerCase());
  if (ARRAYS[dtype]?.name === kind) return dtype;
  const problem = wanted ? `${wanted} needs a ${ARRAYS[wanted].name}, not` : "no dtype matches";
  throw new DTypeError(`${name}: ${problem} a ${kind}`);
}

/**
 * @param {string} name
 * @param {TypedArray} array
 * @param {DType} dtype
 * @param {readonly number[]} [shape]
 */
function borrow(name, array, dtype, shape) {
  const count = array.length / (isComplex(dtype) ? 2 : 1);
  const sizes = shape ?? [Math.floor(count)];
  if (!Array.isArray(sizes) || !sizes.every((size) => Number.isSafeInteger(size) && size >= 0)) {
    throw new ArgumentError(`${name}: shape must be an array of whole numbers from 0`);
  }
  if (sizes.reduce((product, size) => product * size, 1) !== count) {
    throw new ShapeError(`${name}: ${count} elements do not have the shape [${sizes}]`);
  }
  return native.borrow(array, dtype, BigInt64Array.from(sizes, BigInt));
}

/**
 * @param {TypedArray} array
 * @param {{ shape?: readonly number[], dtype?: DType }} options
 */
export function fromTypedArray(array, options = {}) {
  const name = "fromTypedArray";
  checkOptions(name, options, ["shape", "dtype"]);
  checkDType(name, options.dtype);
  if (!isTypedArray(array)) throw new ArgumentError(`${name}: expected a typed array`);
  if (/** @type {{ resizable?: boolean }} */ (array.buffer).resizable) {
    throw new InvalidValueError(`${name}: a resizable buffer may shrink; tensor() makes a copy`);
  }
  const dtype = dtypeIn(name, array, options.dtype);
  if (dtype === "bool" && /** @type {Uint8Array} */ (array).some((byte) => byte > 1)) {
    throw new InvalidValueError(`${name}: each byte of a bool tensor must be 0 or 1`);
  }
  const shared = borrow(name, array, dtype, options.shape);
  markAsUntransferable(array.buffer);
  return shared;
}

/** @param {unknown} data */
function flatten(data) {
  /** @type {number[]} */
  const shape = [];
  for (let first = data; Array.isArray(first); first = first[0]) {
    if (shape.push(first.length) > MAX_RANK) {
      throw new InvalidValueError(`tensor: the data is nested deeper than ${MAX_RANK} axes`);
    }
  }
  /** @type {Element[]} */
  const elements = [];
  let category = -1;
  /** @type {(item: unknown, axis: number) => void} */
  const visit = (item, axis) => {
    if ((Array.isArray(item) ? item.length : undefined) !== shape[axis]) {
      throw new InvalidValueError(`tensor: the data is ragged; it starts as [${shape}]`);
    }
    if (Array.isArray(item)) {
      for (const inner of item) visit(inner, axis + 1);
    } else {
      category = Math.max(category, categoryOf(item));
      elements.push(/** @type {Element} */ (item));
    }
  };
  visit(data, 0);
  return { shape, elements, dtype: NATURAL[category] ?? "float32" };
}

/**
 * Its position in NATURAL.
 * @param {unknown} element
 */
function categoryOf(element) {
  if (typeof element === "number") return 2;
  if (typeof element === "bigint") return 1;
  if (typeof element === "boolean") return 0;
  if (element instanceof Complex) return 3;
  const got = element?.constructor?.name ?? typeof element;
  throw new ArgumentError(`tensor: expected numbers, bigints, booleans or Complex, got ${got}`);
}

/**
 * @param {Element} element
 * @param {DType} dtype
 * @param {[bigint, bigint]} range
 */
function integerOf(element, dtype, [lowest, highest]) {
  const whole = typeof element === "bigint" ? element : Math.trunc(Number(element));
  if (whole >= lowest && whole <= highest) return BigInt(whole);
  throw new InvalidValueError(`tensor: ${element} does not fit in ${dtype}`);
}

/** @param {Element} element */
function partsOf(element) {
  return element instanceof Complex ? [element.re, element.im] : [Number(element), 0];
}

/**
 * The elements in the widest dtype of the category of `dtype`, from which one cast finishes them.
 * @param {Element[]} elements
 * @param {DType} dtype
 * @returns {[TypedArray, DType]}
 */
function widened(elements, dtype) {
  const range = RANGES[dtype];
  if (range) return [BigInt64Array.from(elements, (one) => integerOf(one, dtype, range)), "int64"];
  if (isComplex(dtype)) return [new Float64Array(elements.flatMap(partsOf)), "complex128"];
  return [new Float64Array(elements.map(Number)), "float64"];
}

/**
 * A tensor over `data` or over a copy of it, and the dtype that it is to have.
 * @param {unknown} data
 * @param {{ shape?: readonly number[], dtype?: DType }} options
 * @returns {[Tensor, DType]}
 */
function stage(data, { shape, dtype }) {
  if (isTypedArray(data)) {
    const own = dtypeIn("tensor", data);
    return [borrow("tensor", data, own, shape), dtype ?? own];
  }
  const flat = flatten(data);
  const wanted = dtype ?? flat.dtype;
  if (isComplex(flat.dtype) && !isComplex(wanted)) {
    throw new DTypeError(`tensor: a complex number cannot be converted to ${wanted}`);
  }
  const [array, wide] = widened(flat.elements, wanted);
  return [borrow("tensor", array, wide, shape ?? flat.shape), wanted];
}

/**
 * @param {unknown} data
 * @param {{ shape?: number[], dtype?: DType, device?: string, requires_grad?: boolean }} options
 */
export function tensor(data, options = {}) {
  checkOptions("tensor", options, ["shape", "dtype", "device", "requires_grad"]);
  const { shape, dtype, device, requires_grad = false } = options;
  checkDType("tensor", dtype);
  return scope(() => {
    const [source, wanted] = stage(data, { shape, dtype });
    const copy = call("to", source, { dtype: wanted, copy: true });
    return /** @type {Tensor} */ (call("to", copy, { device })).requiresGrad_(requires_grad);
  });
}
