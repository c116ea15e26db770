// The elements of a tensor, as typed arrays and as nested ones.
import { call } from "./calls.js";
import { native } from "./native.js";
import { Complex } from "./numbers.js";

/** @import { DType } from "../types/index.js" */
/** @import { Tensor } from "./tensor.js" */

/** The class of typed array that holds each dtype. */
export const ARRAYS = {
  bool: Uint8Array,
  uint8: Uint8Array,
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  float16: Uint16Array,
  bfloat16: Uint16Array,
  float32: Float32Array,
  float64: Float64Array,
  complex64: Float32Array,
  complex128: Float64Array,
};

/** @param {DType} dtype */
export function isComplex(dtype) {
  return dtype.startsWith("complex");
}

/** @param {Tensor} tensor */
export function sharedArray(tensor) {
  const [buffer, offset, bytes] = native.shareElements(tensor);
  const Class = ARRAYS[tensor.dtype];
  return new Class(buffer, offset, bytes / Class.BYTES_PER_ELEMENT);
}

/**
 * A copy of the elements in row-major order, wherever and however they lie.
 * @param {Tensor} tensor
 * @param {DType} dtype
 */
function copiedArray(tensor, dtype) {
  const mark = native.openScope();
  try {
    const moved = call("to", call("to", call("detach", tensor), "cpu"), dtype);
    return new ARRAYS[dtype](native.copyElements(call("contiguous", moved)));
  } finally {
    native.closeScope(mark, []);
  }
}

/**
 * @param {Tensor} tensor
 * @returns {(index: number) => unknown}
 */
function readerOf(tensor) {
  const { dtype } = tensor;
  const array = copiedArray(tensor, ARRAYS[dtype] === Uint16Array ? "float32" : dtype);
  if (dtype === "bool") return (index) => array[index] !== 0;
  if (!isComplex(dtype)) return (index) => array[index];
  return (index) => new Complex(Number(array[2 * index]), Number(array[2 * index + 1]));
}

/** @param {Tensor} tensor */
export function nestedArrays(tensor) {
  const { shape } = tensor;
  const read = readerOf(tensor);
  let next = 0;
  /** @type {(axis: number) => unknown} */
  const nest = (axis) =>
    axis === shape.length
      ? read(next++)
      : Array.from({ length: shape[axis] }, () => nest(axis + 1));
  return nest(0);
}
