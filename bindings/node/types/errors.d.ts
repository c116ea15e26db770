/** Any failure that Tenon reports. */
export class TenonError extends Error {}

/** A missing, unknown or wrongly typed argument. */
export class ArgumentError extends TenonError {
  readonly name: "ArgumentError";
}

/** An argument of the right type, with a value that is not allowed. */
export class InvalidValueError extends TenonError {
  readonly name: "InvalidValueError";
}

/** Sizes or axis names that do not fit, or a size that overflows. */
export class ShapeError extends TenonError {
  readonly name: "ShapeError";
}

/** A dtype that the operator does not take. */
export class DTypeError extends TenonError {
  readonly name: "DTypeError";
}

/** An axis or index out of range. */
export class IndexingError extends TenonError {
  readonly name: "IndexingError";
}

/** Integer division by zero. */
export class DivisionByZeroError extends TenonError {
  readonly name: "DivisionByZeroError";
}

/** A gradient that cannot be recorded or computed. */
export class AutogradError extends TenonError {
  readonly name: "AutogradError";
}

/** An unknown device, or tensors on different ones. */
export class DeviceError extends TenonError {
  readonly name: "DeviceError";
}

/** Memory that could not be allocated. */
export class OutOfMemoryError extends TenonError {
  readonly name: "OutOfMemoryError";
}

/** A mistake in the text of an operator. */
export class DefinitionError extends TenonError {
  readonly name: "DefinitionError";
}

/** A matrix that cannot be factorised, such as a singular one. */
export class LinAlgError extends TenonError {
  readonly name: "LinAlgError";
}

/** A file that cannot be read or written, or is not what it should be. */
export class FileError extends TenonError {
  readonly name: "FileError";
}

/** A tensor that has been disposed of, or whose ArrayBuffer has been detached. */
export class DisposedError extends TenonError {
  readonly name: "DisposedError";
}
