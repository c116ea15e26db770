// The package. types/ has the contract of each export.
export * from "./autograd.js";
export * from "./calls.js";
export * from "./creation.js";
export * from "./errors.js";
export * from "./files.js";
export * from "./lifetime.js";
export * from "./numbers.js";
export * from "./random.js";
export * from "./runtime.js";
export * from "./tensor.js";
export * from "../generated/operators.js";
