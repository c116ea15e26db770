// Scopes, and the sweep that frees what the collector has taken.
import { runSynchronously } from "./checks.js";
import { native } from "./native.js";
import { Tensor } from "./tensor.js";

/**
 * The tensors that `root` leads to through arrays, maps, sets and the fields of objects.
 * @param {unknown} root
 */
function tensorsIn(root) {
  const tensors = [];
  const reached = new Set([root]);
  for (const value of reached) {
    if (value instanceof Tensor) {
      tensors.push(value);
    } else if (typeof value === "object" && value !== null && !ArrayBuffer.isView(value)) {
      const isCollection = value instanceof Map || value instanceof Set;
      for (const item of isCollection ? value.values() : Object.values(value)) {
        if (typeof item === "object") reached.add(item);
      }
    }
  }
  return tensors;
}

/**
 * @template T
 * @param {() => T} body
 */
export function scope(body) {
  const mark = native.openScope();
  /** @type {Tensor[]} */
  let survivors = [];
  try {
    const result = runSynchronously("scope", body);
    survivors = tensorsIn(result);
    return result;
  } finally {
    native.closeScope(mark, survivors);
  }
}

/** @param {Tensor} tensor */
export function keep(tensor) {
  native.keep(tensor);
  return tensor;
}

// Calls sweep as they allocate. A program that has stopped calling is swept after each collection.
const collections = new FinalizationRegistry(() => {
  native.collect();
  collections.register({}, null);
});
collections.register({}, null);
