// What the signatures of operators are written with, built in or not.
import type { DType, Shape, Tensor } from "./values.js";

export type * from "./dtypes.js";
export type * from "./shapes.js";
export type * from "./views.js";

export type Int = number | bigint;

/** An axis, by number or by name. */
export type Dim = number | string;

/** A list, for which one item serves too. */
export type Many<T> = T | readonly T[];

/** A list that is given as separate arguments. */
export type Spread<T> = readonly [T, T, ...T[]];

export type Caseless<T extends string> = T | Lowercase<T> | Uppercase<T>;

/** An object with the fields of `T`, which is no tensor, array or string. */
export type Options<T> = T & NoOperand;

interface NoOperand {
  readonly [Symbol.iterator]?: never;
  readonly [Symbol.dispose]?: never;
}

/** The same, whose own type is inferred as `Own` for the rules to read. */
export type Given<Own, T> = [keyof Own] extends [keyof T]
  ? [Own] extends [Options<T>] ? Own : Options<T>
  : Options<T> & { "unknown option": Exclude<keyof Own, keyof T> };

/** The value of one option in `Own`. */
export type Option<Own, Name, Default> = unknown extends Own
  ? unknown
  : Own extends unknown
    ? Name extends keyof Own
      ? Exclude<Own[Name], undefined> | (undefined extends Own[Name] ? Default : never)
      : Default
    : never;

/**
 * Any value, unless a shape rule gave a message, which is then the type that the value lacks. A
 * mapped type leaves a string as it is, and takes anything while generic code leaves it undecided.
 */
export type Valid<Outcome> = Lenient<
  0 extends 1 & Outcome ? unknown : [Outcome] extends [string] ? Outcome : unknown
>;
type Lenient<T> = { [Key in keyof T]?: unknown };

type AsShape<T> = { value: T } extends { value: infer S extends Shape } ? S : Extract<T, Shape>;
type AsDType<T> = { value: T } extends { value: infer D extends DType } ? D : DType;

type KeysOf<T> = unknown extends T ? string : T extends unknown ? keyof T : never;
type OutDType<Out, D> = Out extends null ? D : Out extends { dtype: infer Own } ? Own : DType;

/** The tensor that a shape rule and a dtype rule describe, or else `out` among the options. */
export type Result<S, D, Own = {}> = "out" extends KeysOf<Own>
  ? Tensor<Shape, AsDType<OutDType<Option<Own, "out", null>, D>>>
  : Tensor<AsShape<S>, AsDType<D>>;

/** Several results, by position and by name. */
export type Named<Names extends string[], Results extends unknown[]> = Results & {
  readonly [At in keyof Names & keyof Results & `${number}` as Names[At] & string]: Results[At];
};

export {};
