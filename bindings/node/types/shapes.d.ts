// The shape rules of operators that compute. sizes.d.ts says what a rule is.
import type {
  AllLiteral, Differ, InRange, IsLiteral, IsRanked, IsUnion, Key, ListOf, Text, Unknown,
} from "./sizes.js";
import type { Shape } from "./values.js";
import type { Reverse } from "./views.js";

/** The shape of an operand, which has no axes if it is a number or absent. */
export type ShapeOf<T> = T extends { shape: infer S } ? S : [];

type BroadcastSize<A, B> = { a: A; b: B } extends { a: B; b: A } | { b: 1 }
  ? [A]
  : [A] extends [1]
    ? [B]
    : Differ<A, B> extends true
      ? `cannot broadcast size ${Text<A>} with size ${Text<B>}`
      : [IsLiteral<A> extends true ? A : IsLiteral<B> extends true ? B : number];

type BroadcastRanked<A, B, Done extends unknown[] = []> = A extends [...infer RestA, infer LastA]
  ? B extends [...infer RestB, infer LastB]
    ? BroadcastSize<LastA, LastB> extends infer Size
      ? Size extends unknown[] ? BroadcastRanked<RestA, RestB, [...Size, ...Done]> : Size
      : never
    : [...A, ...Done]
  : B extends unknown[] ? [...B, ...Done] : never;

/** As `add`. */
export type Broadcast<A, B> = { a: A; b: B } extends { a: B; b: A } | { b: [] }
  ? A
  : A extends string
    ? A
    : B extends unknown
      ? IsRanked<A> | IsRanked<B> extends true ? BroadcastRanked<A, B> : Shape
      : never;

type Fits<A, B> = [A, B] extends [[infer FirstA, ...infer RestA], [infer FirstB, ...infer RestB]]
  ? Differ<FirstA, FirstB> extends true ? false : Fits<RestA, RestB>
  : A | B extends [] ? true : false;

/** `Target`, if a result of the shape `S` may be stored in it. */
export type Into<Target, S> = S extends string
  ? S
  : Target extends unknown
    ? [IsRanked<Target>, IsRanked<S>, Fits<Target, S>] extends [true, true, false]
      ? "the result does not have the shape of the tensor that is written to"
      : Target
    : never;

type Contract<Left, Right, Batch, Tail extends unknown[]> = Differ<Left, Right> extends true
  ? `cannot contract size ${Text<Left>} with size ${Text<Right>}`
  : Batch extends unknown[] ? [...Batch, ...Tail] : Batch;

type NoAxes = "a matrix product needs tensors with at least one axis";

type MatMulRanked<A, B> = A extends [...infer BatchA, infer Rows, infer Left]
  ? B extends [...infer BatchB, infer Right, infer Columns]
    ? Contract<Left, Right, BroadcastRanked<BatchA, BatchB>, [Rows, Columns]>
    : B extends [infer Right] ? Contract<Left, Right, BatchA, [Rows]> : NoAxes
  : A extends [infer Left]
    ? B extends [...infer BatchB, infer Right, infer Columns]
      ? Contract<Left, Right, BatchB, [Columns]>
      : B extends [infer Right] ? Contract<Left, Right, [], []> : NoAxes
    : NoAxes;

/** As `matmul`. */
export type MatMul<A, B> = A extends unknown
  ? B extends unknown
    ? IsRanked<A> | IsRanked<B> extends true ? MatMulRanked<A, B> : Shape
    : never
  : never;

/** As `linear`. */
export type Linear<Input, Weight> = MatMul<Input, Reverse<Weight>>;

type Without<S, Keys, Done extends unknown[] = []> = S extends [...infer Rest, infer Last]
  ? Without<Rest, Keys, `${Rest["length"]}` extends Keys ? Done : [Last, ...Done]>
  : Done;

type ReduceKeys<S, Keys, Keep> = [Keep] extends [true]
  ? { [Axis in keyof S]: Axis extends Keys ? 1 : S[Axis] }
  : [Keep] extends [false] ? Without<S, Keys> : Shape;

type ReduceList<S, Dims, Keep> = [Dims] extends [null | undefined | readonly []]
  ? [Keep] extends [false] ? [] : IsRanked<S> extends true ? ReduceKeys<S, string, Keep> : Shape
  : IsRanked<S> extends false
    ? Shape
    : [AllLiteral<Dims>, IsUnion<Dims>, Dims] extends [true, false, readonly (infer Dim)[]]
      ? InRange<S, Dim, ReduceKeys<S, Key<S, Dim>, Keep>>
      : [Keep] extends [true]
        ? Unknown<S>
        : [Dims, Keep] extends [readonly [unknown], false] ? Unknown<Without<S, "0">> : Shape;

/** As `sum`. */
export type Reduction<S, Dims = null, Keep = false> = [Dims, Keep] extends [null, false]
  ? []
  : S extends unknown ? ReduceList<S, ListOf<Dims>, Keep> : never;

/** As `any`, for which an empty list is no axis. */
export type StrictReduction<S, Dims, Keep> = [Dims] extends [readonly []]
  ? S
  : [Extract<Dims, readonly []>] extends [never]
    ? Reduction<S, Dims, [Keep] extends [null] ? false : Keep>
    : Shape;

/** As `mse_loss`. */
export type Loss<Mode, Reduce = null> = false extends Reduce
  ? Shape
  : [Mode] extends [string] ? ("none" extends Lowercase<Mode> ? Shape : []) : Shape;

export {};
