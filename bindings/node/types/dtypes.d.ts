// The dtype rules. Where the dtype depends on what the types leave open, such as whether a `number`
// is whole, a rule gives every dtype that is possible.
import type { Promotions } from "../generated/promotions.js";
import type { Complex, DType, Float } from "./values.js";

type IntegerDType = "uint8" | "int8" | "int16" | "int32" | "int64";
type FloatingDType = "float16" | "bfloat16" | "float32" | "float64";
type ComplexDType = "complex64" | "complex128";

/** The dtypes of a higher category than that of `D`. */
type Above<D> = D extends "bool"
  ? IntegerDType | FloatingDType | ComplexDType
  : D extends IntegerDType
    ? FloatingDType | ComplexDType
    : D extends FloatingDType ? ComplexDType : never;

/** Within a tier, where null is nothing yet. */
type Joined<A, B> = A extends DType ? (B extends DType ? Promotions[A][B] : A) : B;

/** Between tiers: the lower one counts only for its category. */
type Combined<Higher, Lower> = Higher extends DType
  ? Lower extends Above<Higher>
    ? Higher extends FloatingDType ? Promotions[Higher]["complex64"] : Lower
    : Higher
  : Lower;

/** Whether the text of a whole number may be past 2 ** 53, so that it counts as a float. */
type HasManyDigits<Text, Done extends 0[] = []> = Done["length"] extends 16
  ? true
  : Text extends `${string}${infer Rest}` ? HasManyDigits<Rest, [...Done, 0]> : false;

type DTypeOfNumber<N extends number> = `${N}` extends `${bigint}`
  ? HasManyDigits<`${N}`> extends true ? "int64" | "float32" : "int64"
  : `${N}` extends `${string}${"." | "e"}${string}` ? "float32" : "int64" | "float32";

type DTypeOfScalar<T> = T extends number ? DTypeOfNumber<T>
  : T extends bigint ? "int64"
  : T extends boolean ? "bool"
  : T extends Float ? "float32"
  : T extends Complex ? "complex64"
  : null;

/** The dtypes so far of tensors with axes, of tensors without, and of numbers. */
type Added<Tiers, T> = Tiers extends [infer WithAxes, infer WithoutAxes, infer Numbers]
  ? T extends { shape: infer S; dtype: infer D }
    ?
        | ([S] extends [[]] ? never : [Joined<WithAxes, D>, WithoutAxes, Numbers])
        | ([] extends S ? [WithAxes, Joined<WithoutAxes, D>, Numbers] : never)
    : [WithAxes, WithoutAxes, Joined<Numbers, DTypeOfScalar<T>>]
  : never;

type Folded<Operands, Tiers = [null, null, null]> = Operands extends [infer First, ...infer Rest]
  ? Folded<Rest, Added<Tiers, First>>
  : Tiers extends [infer WithAxes, infer WithoutAxes, infer Numbers]
    ? Override<Combined<WithAxes, Combined<WithoutAxes, Numbers>>, DType>
    : never;

type DTypeOfTensor<T> = T extends { dtype: infer D } ? D : never;

/** Whether some operand is surely a tensor. */
type HasTensor<Operands> = Operands extends [infer First, ...infer Rest]
  ? { operand: First } extends { operand: { dtype: unknown } } ? true : HasTensor<Rest>
  : false;

/** The usual case, which needs no shapes: tensors of one floating dtype, and real numbers. */
type SoleDType<Operands extends unknown[], Each = Operands[number]> = {
  [D in FloatingDType]:
    [DTypeOfTensor<Each>, HasTensor<Operands>, Extract<Each, Complex>] extends [D, true, never]
      ? D
      : never;
}[FloatingDType];

/** The dtype in which a tuple of tensors and numbers is combined, as in `add`. */
export type Promote<Operands extends unknown[]> = unknown extends Operands[number]
  ? DType
  : DType extends DTypeOfTensor<Operands[number]>
    ? DType
    : [SoleDType<Operands>] extends [never] ? Folded<Operands> : SoleDType<Operands>;

/** A list of tensors as one operand. Three of its items reach any dtype that more would. */
export type Gathered<List> = List extends readonly []
  ? null
  : List extends readonly (infer Item)[]
    ? { shape: number[]; dtype: Promote<[Item, Item, Item]> }
    : List;

/** An operand of a parameter that makes a float of any number. */
export type Floated<T> = T extends number | bigint | boolean ? Float : T;

/** Integers and bool give float32, as in `sin`. */
export type ToFloat<D> = D extends "bool" | IntegerDType ? "float32" : D;

/** Integers and bool give int64, as in `sum`. */
export type Widen<D> = D extends "bool" | IntegerDType ? "int64" : D;

/** The dtype of the parts, as in `abs`. */
export type Real<D> = D extends "complex64" ? "float32" : D extends "complex128" ? "float64" : D;

/** The value of a `dtype` argument, or `Otherwise` where there is none. */
export type Override<Given, Otherwise> = Given extends null | undefined
  ? Otherwise
  : Given extends DType ? Given : DType;

export {};
