import { createRequire } from "node:module";

/** @type {import("../addon.js").Addon} */
export const native = createRequire(import.meta.url)("../native/tenon.node");

/** The key under which an object tells the addon what it is: see src/handles.h. */
export const SLOT = Symbol("tenon.slot");
