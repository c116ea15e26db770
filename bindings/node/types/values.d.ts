import type { TensorAttributes, TensorMethods } from "../generated/schemas.js";
import type { BackwardOptions } from "./autograd.js";
import type { Creation, Result } from "./rules.js";

/** The sizes of the axes. As it stands, it says that not even their number is known. */
export type Shape = number[];

/** The typed array that holds each dtype: the 16-bit floats as bits, complex numbers as pairs. */
export interface TypedArrays {
  bool: Uint8Array;
  uint8: Uint8Array;
  int8: Int8Array;
  int16: Int16Array;
  int32: Int32Array;
  int64: BigInt64Array;
  float16: Uint16Array;
  bfloat16: Uint16Array;
  float32: Float32Array;
  float64: Float64Array;
  complex64: Float32Array;
  complex128: Float64Array;
}

export type DType =
  | "bool" | "uint8" | "int8" | "int16" | "int32" | "int64"
  | "float16" | "bfloat16" | "float32" | "float64" | "complex64" | "complex128";

export type Device = "cpu" | "meta" | "webgpu" | "cuda";

/** A whole `number` or a `bigint` counts as an int, and any other `number` as a float. */
export type Scalar = number | bigint | boolean | Float | Complex;

/** A number that counts as a float although it is whole. */
export class Float {
  constructor(value: number);
  readonly value: number;
  private readonly brand: never;
}

export class Complex {
  constructor(re: number, im?: number);
  readonly re: number;
  readonly im: number;
  private readonly brand: never;
}

/** One element of the dtype `D`. */
export type Item<D> = D extends "bool" ? boolean
  : D extends "int64" ? bigint
  : D extends `complex${string}` ? Complex
  : number;

export type Nested<T> = T | readonly Nested<T>[];

type NestedAs<S, T> = S extends []
  ? T
  : S extends [unknown, ...infer Rest] ? NestedAs<Rest, T>[] : Nested<T>;

/** A tensor of the shape `S` and the dtype `D`. The table's operators are its other methods. */
export interface Tensor<out S extends Shape = Shape, out D extends DType = DType>
  extends TensorMethods, TensorAttributes {
  readonly shape: S;
  readonly dtype: D;
  readonly ndim: S["length"];
  readonly device: Device;
  readonly layout: "strided" | "sparse_csr" | "row_sparse" | "packed";
  /** The name of each axis, or null. */
  readonly names: (string | null)[];
  /** In elements. */
  readonly strides: number[];
  numel(): number;
  size(dim: number | string): number;
  isContiguous(): boolean;

  /** This tensor, once it has been checked to have `shape`, where null is any size, and `dtype`. */
  expect<const Sizes extends readonly (number | null)[], Expected extends DType>(
    shape: Sizes,
    dtype: Expected,
  ): Result<Creation<Sizes>, Expected>;
  expect<Own extends DType, const Sizes extends readonly (number | null)[]>(
    this: { dtype: Own },
    shape: Sizes,
  ): Result<Creation<Sizes>, Own>;

  /** The element of a tensor that has just one. */
  item<Own extends DType>(this: { dtype: Own }): Item<Own>;
  /** A copy of the elements, in nested arrays. */
  tolist<Own extends Tensor>(this: Own): NestedAs<Own["shape"], Item<Own["dtype"]>>;
  /** The elements themselves, which must be contiguous and on the CPU. They outlive the tensor. */
  data(): TypedArrays[D];

  requiresGrad: boolean;
  /** Starts or stops tracking a leaf. */
  requiresGrad_(required?: boolean): this;
  /** The accumulated gradient, as a new object at each read. Assign null to clear it. */
  grad: Tensor<S, D> | null;
  /** The name of the operator that recorded this tensor, or null for a leaf. */
  readonly gradFn: string | null;
  /** Has backward passes accumulate `grad` although this is not a leaf. */
  retainGrad(): void;
  /** Adds this tensor's gradient to each leaf's. With more than one element, give `gradient`. */
  backward(options?: Omit<BackwardOptions, "grad_outputs"> & { gradient?: Tensor }): void;

  readonly disposed: boolean;
  /** Lets go of the tensor now. Views, graphs and typed arrays keep what they need. */
  dispose(): void;
  [Symbol.dispose](): void;
  toString(): string;
}

/** For `instanceof`. Tensors come from `tensor`, `fromTypedArray` and the operators. */
export const Tensor: abstract new (...args: never) => Tensor;

export interface GeneratorState {
  seed: bigint;
  position: bigint;
}

/** A stream of random numbers, for the option `generator`. */
export class Generator {
  constructor(seed: number | bigint);
  /** Starts again from `seed`. */
  manualSeed(seed: number | bigint): this;
  getState(): GeneratorState;
  setState(state: GeneratorState): void;
  private readonly brand: never;
}

export {};
