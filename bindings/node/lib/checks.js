// Failures, as the addon and the package's own functions report them.
import * as errors from "./errors.js";

/** By tn_status, but for the first, which is the addon's own. */
const CLASSES = new Map([
  [-1, errors.DisposedError],
  [1, errors.ArgumentError],
  [2, errors.InvalidValueError],
  [3, errors.ShapeError],
  [4, errors.DTypeError],
  [5, errors.IndexingError],
  [6, errors.DivisionByZeroError],
  [7, errors.AutogradError],
  [8, errors.DeviceError],
  [9, errors.OutOfMemoryError],
  [10, errors.DefinitionError],
  [11, errors.LinAlgError],
  [12, errors.FileError],
]);

/**
 * @param {number} status
 * @param {string} message
 */
export function makeError(status, message) {
  const error = new (CLASSES.get(status) ?? errors.TenonError)(message);
  Error.captureStackTrace(error, makeError);
  return error;
}

/** @param {unknown} value */
export function isPlainObject(value) {
  if (typeof value !== "object" || value === null) return false;
  const prototype = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

/**
 * @param {string} name of the function that was called
 * @param {object} options
 * @param {string[]} known
 */
export function checkOptions(name, options, known) {
  if (!isPlainObject(options)) {
    throw new errors.ArgumentError(`${name}: the options must be a plain object`);
  }
  const unknown = Object.keys(options).find((key) => !known.includes(key));
  if (unknown !== undefined) {
    const among = known.join(", ");
    throw new errors.ArgumentError(`${name}: there is no keyword '${unknown}' among (${among})`);
  }
}

/**
 * Runs `body`. Scopes and gradient modes belong to the thread, so none can span an `await`.
 * @template T
 * @param {string} name
 * @param {() => T} body
 */
export function runSynchronously(name, body) {
  const refusal = `${name}: expected a function that is not async and is no generator`;
  if (Object.prototype.toString.call(body) !== "[object Function]") {
    throw new errors.ArgumentError(refusal);
  }
  const result = body();
  if (result instanceof Promise) throw new errors.ArgumentError(refusal);
  return result;
}
