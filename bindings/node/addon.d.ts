// What the addon offers to lib/, for checking that. It is no part of the package.
import type { Tensor } from "./lib/tensor.js";
import type { DType } from "./types/index.js";

export type Operator = (...args: unknown[]) => unknown;
export type Reader = (path: string, keys: string[], values: unknown[]) => void;
export type Differentiator = (
  outputs: unknown[],
  outputGradients: unknown[],
  inputs: unknown[],
  retainGraph: boolean,
  createGraph: boolean,
  allowUnused: boolean,
) => (Tensor | null)[];

export interface Addon {
  connect(slot: symbol, tensor: unknown, complex: unknown, makeError: unknown): void;

  // src/autograd.c
  gradEnabled(): boolean;
  setGradEnabled(enabled: boolean): boolean;
  setRequiresGrad(tensor: Tensor, required: boolean): void;
  getGrad(tensor: Tensor): Tensor | null;
  setGrad(tensor: Tensor, gradient: Tensor | null): void;
  retainGrad(tensor: Tensor): void;
  backward: Differentiator;
  gradients: Differentiator;

  // src/buffers.c
  borrow(array: ArrayBufferView, dtype: DType, sizes: BigInt64Array): Tensor;
  copyElements(tensor: unknown): ArrayBuffer;
  shareElements(tensor: Tensor): [buffer: ArrayBuffer, offset: number, bytes: number];

  // src/call.c
  operator(name: string): Operator;
  method(name: string): Operator;
  identify(name: string): number | bigint;
  define(text: string): Operator;
  schema(name?: string): string;

  // src/files.c
  load: Reader;
  loadMetadata: Reader;
  save(
    path: string,
    names: unknown[],
    tensors: unknown[],
    keys: unknown[],
    texts: unknown[],
    compress: boolean,
  ): void;

  // src/handles.c
  dispose(tensor: Tensor): void;
  isDisposed(tensor: Tensor): boolean;
  keep(tensor: Tensor): void;
  openScope(): number;
  closeScope(mark: number, survivors: Tensor[]): void;
  collect(): void;

  // src/runtime.c
  newGenerator(owner: object): number;
  getState(generator: object | null, state: BigUint64Array): void;
  setState(generator: object | null, state: BigUint64Array): void;
  openDevice(device: string): void;
  synchronize(device: string): void;
  describeDevice(device: string): string;
  liveBytes(device: string): number;
  emptyCache(): void;
  setCpuFallback(allowed: boolean): void;
  getNumThreads(): number;
  setNumThreads(count: number): void;
  version(): string;
  isa(): string | null;

  // src/tensor.c
  shape(tensor: Tensor): number[];
  strides(tensor: Tensor): number[];
  dtype(tensor: Tensor): DType;
  device(tensor: Tensor): string;
  layout(tensor: Tensor): string;
  isContiguous(tensor: Tensor): boolean;
  requiresGrad(tensor: Tensor): boolean;
  gradFn(tensor: Tensor): string | null;
  names(tensor: Tensor): (string | null)[];
  item(tensor: Tensor): unknown;
  format(tensor: Tensor): string;
}
