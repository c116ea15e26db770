import { checkOptions, isPlainObject } from "./checks.js";
import { ArgumentError } from "./errors.js";
import { native } from "./native.js";

/** @import { Tensor } from "./tensor.js" */

/**
 * @param {string} what
 * @param {object} record
 */
function columnsOf(what, record) {
  if (record instanceof Map) return [[...record.keys()], [...record.values()]];
  if (isPlainObject(record)) return [Object.keys(record), Object.values(record)];
  throw new ArgumentError(`save: ${what} must be in a plain object or a Map`);
}

/**
 * @param {import("../addon.js").Reader} read
 * @param {string} path
 */
function recordFrom(read, path) {
  /** @type {[string[], unknown[]]} */
  const [keys, values] = [[], []];
  read(path, keys, values);
  return Object.fromEntries(keys.map((key, index) => [key, values[index]]));
}

/**
 * @param {Record<string, Tensor> | Map<string, Tensor>} tensors
 * @param {string} path
 * @param {{ metadata?: Record<string, string>, compress?: boolean }} options
 */
export function save(tensors, path, options = {}) {
  checkOptions("save", options, ["metadata", "compress"]);
  const [names, values] = columnsOf("the tensors", tensors);
  const [keys, texts] = columnsOf("the metadata", options.metadata ?? {});
  native.save(path, names, values, keys, texts, options.compress ?? false);
}

/** @param {string} path */
export function load(path) {
  return recordFrom(native.load, path);
}

/** @param {string} path */
export function loadMetadata(path) {
  return recordFrom(native.loadMetadata, path);
}
