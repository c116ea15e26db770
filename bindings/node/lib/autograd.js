import { checkOptions, runSynchronously } from "./checks.js";
import { InvalidValueError } from "./errors.js";
import { native } from "./native.js";

/** @import { Tensor } from "./tensor.js" */
/**
 * @typedef {object} Pass
 * @property {Tensor | (Tensor | null)[]} [grad_outputs]
 * @property {boolean} [retain_graph]
 * @property {boolean} [create_graph]
 * @property {boolean} [allow_unused]
 */

const PASS = ["grad_outputs", "retain_graph", "create_graph"];

/**
 * @param {import("../addon.js").Differentiator} run
 * @param {Tensor | Tensor[]} outputs
 * @param {Tensor | Tensor[]} inputs
 * @param {Pass} options
 */
function differentiate(run, outputs, inputs, options) {
  const { create_graph = false, retain_graph = create_graph, allow_unused = false } = options;
  const seeds = [options.grad_outputs ?? []].flat();
  return run([outputs].flat(), seeds, [inputs].flat(), retain_graph, create_graph, allow_unused);
}

/**
 * @param {Tensor | Tensor[]} outputs
 * @param {Pass & { inputs?: Tensor | Tensor[] }} options
 */
export function backward(outputs, options = {}) {
  checkOptions("backward", options, [...PASS, "inputs"]);
  if (Array.isArray(options.inputs) && options.inputs.length === 0) {
    throw new InvalidValueError("backward: inputs cannot be empty");
  }
  differentiate(native.backward, outputs, options.inputs ?? [], options);
}

/**
 * @param {Tensor | Tensor[]} outputs
 * @param {Tensor | Tensor[]} inputs
 * @param {Pass} options
 */
export function grad(outputs, inputs, options = {}) {
  checkOptions("grad", options, [...PASS, "allow_unused"]);
  const gradients = differentiate(native.gradients, outputs, inputs, options);
  return Array.isArray(inputs) ? gradients : gradients[0];
}

export const { gradEnabled: isGradEnabled, setGradEnabled } = native;

/**
 * @template T
 * @param {string} name
 * @param {boolean} enabled
 * @param {() => T} body
 */
function withGradMode(name, enabled, body) {
  const earlier = setGradEnabled(enabled);
  try {
    return runSynchronously(name, body);
  } finally {
    setGradEnabled(earlier);
  }
}

/** @type {<T>(body: () => T) => T} */
export const noGrad = (body) => withGradMode("noGrad", false, body);

/** @type {<T>(body: () => T) => T} */
export const enableGrad = (body) => withGradMode("enableGrad", true, body);
