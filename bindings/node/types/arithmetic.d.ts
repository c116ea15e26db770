// Multiplication and division of sizes, for reshaping. A number here is a tuple of decimal digits,
// so that the cost grows with its length and not with its value.

type Digit = 0 | 1 | 2 | 3 | 4 | 5 | 6 | 7 | 8 | 9;
export type Digits = Digit[];

export type DigitsOf<Text> = Text extends `${infer First extends Digit}${infer Rest}`
  ? [First, ...DigitsOf<Rest>]
  : [];

export type NumberOf<N, Text extends string = ""> =
  N extends [infer First extends Digit, ...infer Rest]
    ? NumberOf<Rest, `${Text}${First}` extends "0" ? "" : `${Text}${First}`>
    : (Text extends "" ? "0" : Text) extends `${infer Value extends number}`
      ? Value
      : number;

/** A missing digit is 0. */
type Last<N> = N extends [...unknown[], infer Final extends Digit] ? Final : 0;
type Front<N> = N extends [...infer Rest, unknown] ? Rest : [];

/** `Done` and then `Items` repeated. Sums and products of digits are the lengths of such tuples. */
type Repeat<Items, Count, Done = [], Rounds extends 0[] = []> = Rounds["length"] extends Count
  ? Done
  : [Done, Items] extends [infer Head extends 0[], infer Tail extends 0[]]
    ? Repeat<Items, Count, [...Head, ...Tail], [...Rounds, 0]>
    : never;

type Column<A, Factor, B, Carry> =
  Repeat<Repeat<[0], A>, Factor, Repeat<[0], B, Repeat<[0], Carry>>> extends {
    length: infer Total extends number;
  }
    ? DigitsOf<`${Total}`>
    : never;

/** `A * Factor + B`, where `Factor` is one digit. */
type MultiplyAdd<A, Factor, B, Carry = 0, Done extends Digits = []> =
  [A, B, Carry] extends [[], [], 0]
    ? Done
    : Column<Last<A>, Factor, Last<B>, Carry> extends infer Total
      ? MultiplyAdd<Front<A>, Factor, Front<B>, Last<Front<Total>>, [Last<Total>, ...Done]>
      : never;

export type Multiply<A, B, Done extends Digits = []> = B extends [infer First, ...infer Rest]
  ? Multiply<A, Rest, MultiplyAdd<A, First, [...Done, 0]>>
  : Done;

type DigitExceeds<A extends Digit, B extends Digit> =
  "9876543210" extends `${string}${A}${string}${B}${string}` ? true : false;

type Exceeds<A, B, SoFar = false> = [A, B] extends [[], []]
  ? SoFar
  : Exceeds<Front<A>, Front<B>, Last<A> extends Last<B> ? SoFar : DigitExceeds<Last<A>, Last<B>>>;

/** The greatest digit for which `Divisor * digit + Base` is at most `Limit`. */
type GreatestDigit<Divisor, Base, Limit, Tried = 0, Untried = [1, 2, 3, 4, 5, 6, 7, 8, 9]> =
  Untried extends [infer Next, ...infer Rest]
    ? Exceeds<MultiplyAdd<Divisor, Next, Base>, Limit> extends true
      ? Tried
      : GreatestDigit<Divisor, Base, Limit, Next, Rest>
    : Tried;

/** Long division, which gives null if there is a remainder. `Product` is `Quotient * Divisor`. */
export type Divide<
  Dividend,
  Divisor,
  Taken extends unknown[] = [],
  Quotient extends unknown[] = [],
  Product extends Digits = [],
> = Dividend extends [infer First, ...infer Rest]
  ? GreatestDigit<Divisor, [...Product, 0], [...Taken, First]> extends infer Next
    ? Divide<
        Rest,
        Divisor,
        [...Taken, First],
        [...Quotient, Next],
        MultiplyAdd<Divisor, Next, [...Product, 0]>
      >
    : never
  : Exceeds<Taken, Product> extends true
    ? null
    : Quotient;

export {};
