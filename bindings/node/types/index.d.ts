/// <reference lib="es2022" />
/// <reference lib="esnext.disposable" />
import type { BuiltInSchemas } from "../generated/schemas.js";
import type { ArgumentsOf, ResultOf } from "./overloads.js";
import type { Device, GeneratorState, Tensor } from "./values.js";

export * from "../generated/operators.js";
export * from "./autograd.js";
export * from "./creation.js";
export * from "./errors.js";
export * from "./values.js";
export type * as rules from "./rules.js";

/**
 * The signatures of every operator, by its full name. Add those that you `define` by merging:
 *
 * ```ts
 * declare module "libtenon" {
 *   interface OpSchemas {
 *     swish<T extends Tensor>(x: T, options?: { beta?: number }): T;
 *   }
 * }
 * ```
 */
export interface OpSchemas extends BuiltInSchemas {}

/** The operator of that name, with its whole type. */
export function op<Name extends keyof OpSchemas>(name: Name): OpSchemas[Name];

/** Calls the operator of that name. Its arguments are checked, but only `op` follows shapes. */
export function call<Name extends keyof OpSchemas>(
  name: Name,
  ...args: ArgumentsOf<OpSchemas[Name]>
): ResultOf<OpSchemas[Name]>;

/**
 * Compiles `text`, in the language of the table, and returns its last operator. `Name` says which
 * entry of `OpSchemas` describes that.
 */
export function define<Name extends keyof OpSchemas = never>(
  text: string,
): [Name] extends [never] ? (...args: unknown[]) => unknown : OpSchemas[Name];

/** The JSON schema of one operator, or of the whole table. */
export function schema(name?: string): Record<string, unknown>;

/**
 * Runs `body`, which cannot be async, and then disposes of the tensors that it made, but for those
 * that it keeps or returns: alone, or in arrays, maps, sets and the public fields of objects.
 */
export function scope<T>(body: () => T): T;

/** Takes `tensor` out of every scope, and returns it. */
export function keep<T extends Tensor>(tensor: T): T;

/** Writes .npy, .npz or .params if `path` ends so, and otherwise safetensors. */
export function save(
  tensors: Readonly<Record<string, Tensor>> | ReadonlyMap<string, Tensor>,
  path: string,
  options?: { metadata?: Readonly<Record<string, string>>; compress?: boolean },
): void;

/** Every tensor of a file that `save`, NumPy, MXNet or PyTorch wrote. */
export function load(path: string): Record<string, Tensor>;

export function loadMetadata(path: string): Record<string, string>;

/** Restarts the default generator, which all threads share. */
export function manualSeed(seed: number | bigint): void;
export function getRngState(): GeneratorState;
export function setRngState(state: GeneratorState): void;

/** Finds a GPU's hardware and returns its name, or throws a `DeviceError` that says why not. */
export function openDevice(device: "webgpu" | "cuda"): string;

/** Waits for the work that is queued on `device`. */
export function synchronize(device: Device): void;

/** Whether an operator that has no kernel for a GPU runs through the CPU, or is refused. */
export function setCpuFallback(allowed: boolean): void;

/** The most threads that one call may use. 0 restores the default. */
export function setNumThreads(count: number): void;
export function getNumThreads(): number;

/** The bytes of the process's tensors on `device`, which by default is the CPU. */
export function liveBytes(device?: Device): number;

/** Returns to the system the freed memory that is kept for reuse. */
export function emptyCache(): void;

/** The instruction set in use; null if TENON_ISA names one that the processor lacks. */
export function isa(): "avx512" | "avx2" | "baseline" | null;

export const version: string;
