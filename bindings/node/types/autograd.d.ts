import type { Many } from "./rules.js";
import type { Tensor } from "./values.js";

interface PassOptions {
  /** One for each output. An output of one element may have null, or do without. */
  grad_outputs?: Tensor | readonly (Tensor | null)[];
  /** Keeps what the graph has saved, for another pass. By default as `create_graph`. */
  retain_graph?: boolean;
  /** Records the pass, so that the gradients can be differentiated in turn. */
  create_graph?: boolean;
}

export interface BackwardOptions extends PassOptions {
  /** The tensors that get gradients, in place of every leaf. */
  inputs?: Many<Tensor>;
}

export interface GradOptions<Unused extends boolean = boolean> extends PassOptions {
  /** An input that the outputs do not depend on gives null, and not an error. */
  allow_unused?: Unused;
}

type Gradient<T, Unused> = T extends readonly unknown[]
  ? { -readonly [Index in keyof T]: Gradient<T[Index], Unused> }
  : T | (true extends Unused ? null : never);

/** Adds the gradients of `outputs` to the `grad` of each leaf. */
export function backward(outputs: Many<Tensor>, options?: BackwardOptions): void;

/** The gradient for one input, or one for each of a list. No `grad` changes. */
export function grad<const Inputs extends Many<Tensor>, Unused extends boolean = false>(
  outputs: Many<Tensor>,
  inputs: Inputs,
  options?: GradOptions<Unused>,
): Gradient<Inputs, Unused>;

/** Runs `body`, which cannot be async, without recording gradients. */
export function noGrad<T>(body: () => T): T;

/** Runs `body`, which cannot be async, recording gradients. */
export function enableGrad<T>(body: () => T): T;

export function isGradEnabled(): boolean;

/** Sets the mode of this thread, and returns the earlier one. */
export function setGradEnabled(enabled: boolean): boolean;

export {};
