// What the shape rules share. Each rule gives a shape, or a message if the call cannot succeed.
// Whatever is not literal gives `number` for a size, or `number[]` if the rank is in doubt too.
//
// A condition on `{ a: A }` and not on `A` can be decided although `A` is a type parameter, which
// lets generic code carry its sizes through.

export type IsUnion<T, Whole = T> = T extends unknown
  ? [Whole] extends [T] ? false : true
  : never;

/** Whether `N` is one whole number. */
export type IsLiteral<N> = [N] extends [number]
  ? [`${N}`, IsUnion<N>] extends [`${bigint}`, false] ? true : false
  : false;

export type AllLiteral<List> = List extends readonly [infer First, ...infer Rest]
  ? IsLiteral<First> extends true ? AllLiteral<Rest> : false
  : List extends readonly [] ? true : false;

/** Whether `S`, which is no union, has a known rank. */
export type IsRanked<S> = S extends readonly unknown[] ? IsLiteral<S["length"]> : false;

/** Whether two sizes surely do. */
export type Differ<A, B> = { a: A; b: B } extends { a: B; b: A } ? false : AllLiteral<[A, B]>;

export type Text<N> = N extends number ? `${N}` : never;
export type Unknown<S> = { -readonly [Axis in keyof S]: number };
export type ListOf<T> = T extends number | string ? [T] : T;

type FromEnd<S extends unknown[], Count, Done extends 0[] = []> = Done["length"] extends Count
  ? `${S["length"]}`
  : S extends [...infer Rest, unknown] ? FromEnd<Rest, Count, [...Done, 0]> : null;

/**
 * The key in `S` of each of the literal `Dims`, or null for one that is out of range. A tensor
 * without axes takes 0 and -1.
 */
export type Key<S, Dims> = S extends []
  ? Key<[1], Dims>
  : Dims extends number
    ? `${Dims}` extends `-${infer Count extends number}`
      ? FromEnd<Extract<S, unknown[]>, Count>
      : `${Dims}` extends keyof S ? `${Dims}` : null
    : never;

type OutOfRange<S, Dims> = Dims extends number
  ? Key<S, Dims> extends null ? `axis ${Dims} is out of range` : never
  : never;

/** `Then`, unless one of the literal `Dims` is out of range. */
export type InRange<S, Dims, Then> = [OutOfRange<S, Dims>] extends [never]
  ? Then
  : OutOfRange<S, Dims>;

export {};
