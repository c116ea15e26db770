-- | The type of a literal where an operator takes both ints and floats.
module Tenon.Internal.Number (Number (..), inexact) where

-- | A number that remembers how it was written, since @2@ leaves an integer tensor's dtype as it is
-- and @2.0@ does not. As a kind of argument, it is any bool, int, float or complex number.
data Number = Whole !Integer | Inexact !Double

inexact :: Number -> Double
inexact (Whole n) = fromInteger n
inexact (Inexact x) = x

through :: (Double -> Double) -> Number -> Number
through function = Inexact . function . inexact

combine ::
  (Integer -> Integer -> Integer) -> (Double -> Double -> Double) -> Number -> Number -> Number
combine whole _ (Whole a) (Whole b) = Whole (whole a b)
combine _ other a b = Inexact (other (inexact a) (inexact b))

instance Show Number where
  showsPrec precedence (Whole n) = showsPrec precedence n
  showsPrec precedence (Inexact x) = showsPrec precedence x

instance Num Number where
  fromInteger = Whole
  (+) = combine (+) (+)
  (-) = combine (-) (-)
  (*) = combine (*) (*)
  negate (Whole n) = Whole (negate n)
  negate x = through negate x
  abs (Whole n) = Whole (abs n)
  abs x = through abs x
  signum (Whole n) = Whole (signum n)
  signum x = through signum x

instance Fractional Number where
  fromRational = Inexact . fromRational
  a / b = through (inexact a /) b

instance Floating Number where
  pi = Inexact pi
  a ** b = through (inexact a **) b
  sqrt = through sqrt
  exp = through exp
  log = through log
  sin = through sin
  cos = through cos
  tan = through tan
  asin = through asin
  acos = through acos
  atan = through atan
  sinh = through sinh
  cosh = through cosh
  tanh = through tanh
  asinh = through asinh
  acosh = through acosh
  atanh = through atanh
