export class TenonError extends Error {
  /** @param {string} [message] */
  constructor(message) {
    super(message);
    Object.defineProperty(this, "name", { value: new.target.name, writable: true });
  }
}

export class ArgumentError extends TenonError {}
export class InvalidValueError extends TenonError {}
export class ShapeError extends TenonError {}
export class DTypeError extends TenonError {}
export class IndexingError extends TenonError {}
export class DivisionByZeroError extends TenonError {}
export class AutogradError extends TenonError {}
export class DeviceError extends TenonError {}
export class OutOfMemoryError extends TenonError {}
export class DefinitionError extends TenonError {}
export class LinAlgError extends TenonError {}
export class FileError extends TenonError {}
export class DisposedError extends TenonError {}
