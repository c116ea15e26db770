// Operators by name.
import { native } from "./native.js";

/** @type {Map<number | bigint, import("../addon.js").Operator>} */
const functions = new Map();

/** @param {string} name */
export function op(name) {
  const identity = native.identify(name);
  const found = functions.get(identity) ?? native.operator(name);
  functions.set(identity, found);
  return found;
}

/**
 * @param {string} name
 * @param {unknown[]} args
 */
export function call(name, ...args) {
  return op(name)(...args);
}

/** @param {string} text */
export function define(text) {
  return native.define(text);
}

/** @param {string} [name] */
export function schema(name) {
  return JSON.parse(native.schema(name));
}
