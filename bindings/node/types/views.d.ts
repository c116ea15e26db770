// The shape rules of operators that create or rearrange. sizes.d.ts says what a rule is.
import type { Digits, DigitsOf, Divide, Multiply, NumberOf } from "./arithmetic.js";
import type {
  AllLiteral, InRange, IsLiteral, IsRanked, Key, ListOf, Text, Unknown,
} from "./sizes.js";
import type { Shape } from "./values.js";

type AsSize<T> = { size: T } extends { size: infer Size extends number } ? Size : number;

/** As `zeros`. */
export type Creation<Sizes> = Sizes extends readonly unknown[]
  ? { -readonly [Axis in keyof Sizes]: AsSize<Sizes[Axis]> }
  : Sizes extends number ? [Sizes] : Shape;

/** The product of literal sizes, passing over -1. */
type Count<S, Done extends Digits = [1]> = S extends [infer First extends number, ...infer Rest]
  ? Count<Rest, First extends -1 ? Done : Multiply<Done, DigitsOf<`${First}`>>>
  : Done;

type Filled<To, Size> = { [Axis in keyof To]: -1 extends To[Axis] ? Size : To[Axis] };

type Unfit<Have, Want, How extends string = ""> =
  `cannot reshape ${Text<NumberOf<Have>>} elements to ${How}${Text<NumberOf<Want>>}`;

type ReshapeLiteral<Have, To extends unknown[], Want = Count<To>> = -1 extends To[number]
  ? NumberOf<Want> extends 0
    ? "cannot work out -1 beside a size of 0"
    : Divide<Have, Want> extends infer Size extends Digits
      ? Filled<To, NumberOf<Size>>
      : Unfit<Have, Want, "a multiple of ">
  : NumberOf<Have> extends NumberOf<Want> ? To : Unfit<Have, Want>;

/** What is wrong with the sizes by themselves, if anything. */
type Flaw<To, Seen = false> = To extends [infer First, ...infer Rest]
  ? [First] extends [-1]
    ? Seen extends true ? "only one size may be -1" : Flaw<Rest, true>
    : [Text<First>] extends [`-${string}`] ? `a size cannot be ${Text<First>}` : Flaw<Rest, Seen>
  : null;

type ReshapeTo<S, To> = To extends unknown[]
  ? Flaw<To> extends infer Message extends string
    ? Message
    : S extends unknown
      ? AllLiteral<S> | AllLiteral<To> extends true
        ? ReshapeLiteral<Count<S>, To>
        : Filled<To, number>
      : never
  : Shape;

/** As `reshape`. */
export type Reshape<S, To> = ReshapeTo<S, Creation<To>>;

type At<S, Axis> = Axis extends keyof S ? S[Axis] : never;

type Swapped<S, A, B> = {
  [Axis in keyof S]: Axis extends A ? At<S, B> : Axis extends B ? At<S, A> : S[Axis];
};

/** As `transpose`. */
export type Transpose<S, Dim0, Dim1> = S extends unknown
  ? IsRanked<S> | AllLiteral<[Dim0, Dim1]> extends true
    ? InRange<S, Dim0 | Dim1, Swapped<S, Key<S, Dim0>, Key<S, Dim1>>>
    : Unknown<S>
  : never;

type PermuteLiteral<S extends unknown[], Dims extends readonly unknown[]> =
  Dims["length"] extends S["length"]
    ? keyof S & `${number}` extends Key<S, Dims[number]>
      ? { -readonly [Axis in keyof Dims]: At<S, Key<S, Dims[Axis]>> }
      : "an axis is given twice"
    : `expected ${S["length"]} axes, got ${Dims["length"]}`;

type PermuteList<S extends unknown[], Dims> = Dims extends readonly unknown[]
  ? IsRanked<S> | AllLiteral<Dims> extends true
    ? InRange<S, Dims[number], PermuteLiteral<S, Dims>>
    : Unknown<S>
  : Unknown<S>;

/** As `permute`. */
export type Permute<S, Dims> = S extends unknown[] ? PermuteList<S, ListOf<Dims>> : never;

/** As `T`. */
export type Reverse<S, Done extends unknown[] = []> = S extends [infer First, ...infer Rest]
  ? Reverse<Rest, [First, ...Done]>
  : S extends [] ? Done : Shape;

/** As `mT`. A vector has no such form, but an attribute has no argument to refuse. */
export type Adjoint<S> = S extends [...infer Batch, infer Rows, infer Columns]
  ? [...Batch, Columns, Rows]
  : Unknown<S>;

type Inserted<S extends unknown[], Axis, Done extends unknown[] = []> =
  `${Done["length"]}` extends Axis
    ? [...Done, 1, ...S]
    : S extends [infer First, ...infer Rest] ? Inserted<Rest, Axis, [...Done, First]> : never;

/** As `unsqueeze`. */
export type Unsqueeze<S, Dim> = S extends unknown[]
  ? IsRanked<S> extends true
    ? IsLiteral<Dim> extends true
      ? InRange<[...S, 1], Dim, Inserted<S, Key<[...S, 1], Dim>>>
      : Unknown<[...S, 1]>
    : Shape
  : never;

export {};
