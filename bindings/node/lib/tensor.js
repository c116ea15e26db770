import { attributes, methods } from "../generated/methods.js";
import { backward } from "./autograd.js";
import { checkOptions, makeError } from "./checks.js";
import { nestedArrays, sharedArray } from "./elements.js";
import { ArgumentError, DTypeError, IndexingError, ShapeError } from "./errors.js";
import { native, SLOT } from "./native.js";
import { Complex } from "./numbers.js";

const UNCLONABLE = Symbol("a tensor");

export class Tensor {
  /** Has structuredClone and postMessage throw, where they would give an empty object. */
  unclonable = UNCLONABLE;

  /**
   * Only the addon makes these.
   * @param {symbol} key
   * @param {number} slot
   */
  constructor(key, slot) {
    if (key !== SLOT) throw new ArgumentError("make a Tensor with tensor() or an operator");
    this[SLOT] = slot;
  }

  get shape() {
    return native.shape(this);
  }

  get dtype() {
    return native.dtype(this);
  }

  get device() {
    return native.device(this);
  }

  get layout() {
    return native.layout(this);
  }

  get names() {
    return native.names(this);
  }

  get strides() {
    return native.strides(this);
  }

  get ndim() {
    return this.shape.length;
  }

  numel() {
    return this.shape.reduce((count, size) => count * size, 1);
  }

  /** @param {number | string} dim */
  size(dim) {
    const { shape } = this;
    const isName = typeof dim === "string";
    if (!isName && typeof dim !== "number") {
      throw new ArgumentError(`size: dim must be a number or a name, got ${String(dim)}`);
    }
    const axis = isName ? this.names.indexOf(dim) : dim + (dim < 0 ? shape.length : 0);
    if (axis in shape) return shape[axis];
    throw new IndexingError(`size: a tensor of shape [${shape}] has no axis ${dim}`);
  }

  isContiguous() {
    return native.isContiguous(this);
  }

  /**
   * @param {(number | null)[]} shape
   * @param {string} [dtype]
   */
  expect(shape, dtype) {
    if (!Array.isArray(shape)) throw new ArgumentError("expect: the shape must be an array");
    const own = this.shape;
    if (own.length !== shape.length || own.some((size, axis) => size !== (shape[axis] ?? size))) {
      const wanted = shape.map((size) => size ?? "null");
      throw new ShapeError(`expect: expected the shape [${wanted}], got [${own}]`);
    }
    if (dtype !== undefined && dtype !== this.dtype) {
      throw new DTypeError(`expect: expected ${dtype}, got ${this.dtype}`);
    }
    return this;
  }

  item() {
    return native.item(this);
  }

  tolist() {
    return nestedArrays(this);
  }

  data() {
    return sharedArray(this);
  }

  get requiresGrad() {
    return native.requiresGrad(this);
  }

  set requiresGrad(required) {
    native.setRequiresGrad(this, required);
  }

  requiresGrad_(required = true) {
    this.requiresGrad = required;
    return this;
  }

  /** @returns {Tensor | null} */
  get grad() {
    return native.getGrad(this);
  }

  set grad(gradient) {
    native.setGrad(this, gradient);
  }

  get gradFn() {
    return native.gradFn(this);
  }

  retainGrad() {
    native.retainGrad(this);
  }

  /** @param {{ gradient?: Tensor }} options and the others of `backward` */
  backward(options = {}) {
    checkOptions("backward", options, ["gradient", "inputs", "retain_graph", "create_graph"]);
    const { gradient, ...rest } = options;
    backward(this, { grad_outputs: gradient, ...rest });
  }

  get disposed() {
    return native.isDisposed(this);
  }

  dispose() {
    native.dispose(this);
  }

  [Symbol.dispose]() {
    native.dispose(this);
  }

  toString() {
    return this.disposed ? "tensor(<disposed>)" : native.format(this);
  }

  [Symbol.for("nodejs.util.inspect.custom")]() {
    return this.toString();
  }

  /** @param {string} hint */
  [Symbol.toPrimitive](hint) {
    if (hint === "string") return this.toString();
    throw new ArgumentError("JavaScript's operators take no tensors: use methods, or item()");
  }
}

native.connect(SLOT, Tensor, Complex, makeError);

for (const name of [...methods, ...attributes].filter((name) => !(name in Tensor.prototype))) {
  const method = native.method(name);
  const access = attributes.includes(name) ? { get: method } : { value: method, writable: true };
  Object.defineProperty(Tensor.prototype, name, { ...access, configurable: true });
}
