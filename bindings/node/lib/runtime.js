// Devices, and the settings of the process.
import { ArgumentError } from "./errors.js";
import { native } from "./native.js";

export const version = native.version();

export const { emptyCache, getNumThreads, isa, setCpuFallback, synchronize } = native;

/** @param {number} count */
export function setNumThreads(count) {
  if (!Number.isInteger(count) || count < 0 || count >= 2 ** 31) {
    throw new ArgumentError(`setNumThreads: expected a whole number from 0, got ${String(count)}`);
  }
  native.setNumThreads(count);
}

export function liveBytes(device = "cpu") {
  native.collect();
  return native.liveBytes(device);
}

/** @param {string} device */
export function openDevice(device) {
  native.openDevice(device);
  return native.describeDevice(device);
}
