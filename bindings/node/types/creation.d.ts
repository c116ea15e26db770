import type { Creation, Given, Option, Override, Result } from "./rules.js";
import type { Complex, Device, DType, Nested, Shape, TypedArrays } from "./values.js";

type TypedArray = TypedArrays[DType] | Uint8ClampedArray;
type Data = Nested<number | bigint | boolean | Complex> | Exclude<TypedArray, Uint16Array>;

/** An array of arrays that may be empty has no known rank. */
type ShapeOfData<T> = T extends TypedArray
  ? [number]
  : T extends readonly [infer First, ...unknown[]]
    ? [T["length"], ...Extract<ShapeOfData<First>, Shape>]
    : T extends readonly (infer Item)[]
      ? [Extract<Item, readonly unknown[]>] extends [never] ? [T["length"]] : Shape
      : [];

/** The dtypes that a typed array has by itself. */
type Natural = Exclude<DType, "bool" | `${string}float16` | `complex${string}`>;

type DTypeOfArray<T> = T extends Uint8ClampedArray
  ? "uint8"
  : { [D in Natural]: T extends TypedArrays[D] ? D : never }[Natural];

/** An empty array gives float32. The count stops at the most axes, should `T` be recursive. */
type DTypeOfData<T, Depth extends 0[] = []> = Depth["length"] extends 17 ? never
  : T extends TypedArray ? DTypeOfArray<T>
  : T extends readonly (infer Item)[]
    ? DTypeOfData<Item, [...Depth, 0]> | ([] extends T ? "float32" : never)
  : T extends number ? "float32"
  : T extends bigint ? "int64"
  : T extends boolean ? "bool"
  : "complex64";

type Shaped<Sizes, Otherwise> = Sizes extends null ? Otherwise : Creation<Sizes>;

interface ArrayOptions {
  /** In row-major order. By default, that of the data. */
  shape?: readonly number[];
  dtype?: DType;
}

interface TensorOptions extends ArrayOptions {
  device?: Device;
  requires_grad?: boolean;
}

/**
 * A tensor with a copy of a number, of nested arrays or of a typed array. Without a `dtype`,
 * numbers give float32 whether or not they are whole, and bigints give int64.
 */
export function tensor<const T extends Data, const Own = {}>(
  data: T,
  options?: Given<Own, TensorOptions>,
): Result<
  Shaped<Option<Own, "shape", null>, ShapeOfData<T>>,
  Override<Option<Own, "dtype", null>, DTypeOfData<T>>
>;

/**
 * A tensor that shares the memory of `array`, whose buffer can no longer be transferred. A `dtype`
 * must be one that such an array holds: see `TypedArrays`.
 */
export function fromTypedArray<T extends TypedArray, const Own = {}>(
  array: T,
  options?: Given<Own, ArrayOptions>,
): Result<
  Shaped<Option<Own, "shape", null>, [number]>,
  Override<Option<Own, "dtype", null>, DTypeOfArray<T>>
>;

export {};
