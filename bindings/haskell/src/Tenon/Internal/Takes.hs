{-# LANGUAGE ConstraintKinds #-}
{-# LANGUAGE DataKinds #-}
{-# LANGUAGE FlexibleContexts #-}
{-# LANGUAGE FlexibleInstances #-}
{-# LANGUAGE MultiParamTypeClasses #-}
{-# LANGUAGE PolyKinds #-}
{-# LANGUAGE ScopedTypeVariables #-}
{-# LANGUAGE TypeFamilies #-}
{-# LANGUAGE TypeOperators #-}
{-# LANGUAGE UndecidableInstances #-}

-- | Checking the type of one argument against the kinds of value that its parameter takes.
module Tenon.Internal.Takes (Takes, None, OneOf, Label (..), Choice, Elem) where

import Data.Complex (Complex)
import Data.Int (Int64)
import Data.Kind (Constraint, Type)
import Data.Type.Bool (If, type (&&), type (||))
import GHC.OverloadedLabels (IsLabel (..))
import GHC.TypeLits
import Tenon.Internal.DType (DType)
import Tenon.Internal.Monad
import Tenon.Internal.Number
import Tenon.Internal.Value

-- | Among the kinds of a parameter: it takes 'Nothing', and 'Just' any of the others.
data None

-- | Among the kinds of a parameter: it takes these choices.
data OneOf (choices :: [Symbol])

-- | The name of a keyword or of a choice: @#mean@. One that is no Haskell identifier is written
-- out: @Label \@\"NCHW\"@.
data Label (name :: Symbol) = Label

instance name ~ same => IsLabel name (Label same) where
  fromLabel = Label

instance KnownSymbol name => Argument (Label name) where
  toValue = StringValue . symbolVal

-- | @a@ is one of the @kinds@ that the parameter @name@ of the operator @op@ takes. An int serves
-- for a float, a number for a list of one, and a 'Value' for anything.
class Argument a => Takes (op :: Symbol) (name :: Symbol) (kinds :: [Type]) a

instance
  ( Settled (LoneLiteral op name kinds) (ItemLiteral kinds) a
  , Checked op name kinds a
  , Argument a
  ) =>
  Takes op name kinds a

-- The commonest argument is spared the search for a literal's type.
instance {-# INCOHERENT #-} Checked op name kinds Tensor => Takes op name kinds Tensor

-- Whether a type fits

type Checked op name kinds a = Verdict (Fits kinds (KindOf a)) op name kinds a

-- GHC reduces a family's arguments first, so a message is built only on a right-hand side.
type family Verdict (fits :: Bool) (op :: Symbol) (name :: Symbol) (kinds :: [Type]) (a :: Type) ::
  Constraint where
  Verdict 'True _ _ _ _ = ()
  Verdict 'False op name kinds a = TypeError (Refusal op name kinds a)

type family Elem (x :: k) (xs :: [k]) :: Bool where
  Elem _ '[] = 'False
  Elem x (x ': _) = 'True
  Elem x (_ ': rest) = Elem x rest

type family KindOf a where
  KindOf Int64 = Int
  KindOf Integer = Int
  KindOf Float = Double
  KindOf (Complex _) = Complex Double
  KindOf [a] = [KindOf a]
  KindOf (Maybe a) = Maybe (KindOf a)
  KindOf a = a

type family Fits (kinds :: [Type]) a :: Bool where
  Fits _ Value = 'True
  Fits kinds (Choice _ _ kinds) = 'True
  Fits kinds (Maybe a) = Elem None kinds && Fits kinds a
  Fits '[] _ = 'False
  Fits (a ': _) a = 'True
  Fits (kind ': rest) a = Serves a kind || Fits rest a

type family Serves a kind :: Bool where
  Serves a a = 'True
  Serves (Label choice) (OneOf choices) = Elem choice choices
  Serves a Number = Elem a '[Int, Double, Bool, Complex Double]
  Serves a Double = Elem a '[Int, Number]
  Serves Int (Maybe Int) = 'True
  Serves [a] [kind] = Serves a kind
  Serves _ [Char] = 'False
  Serves Tensor [Tensor] = 'False
  Serves a [kind] = Serves a kind
  Serves _ _ = 'False

type Refusal op name kinds a =
  'Text op ':<>: 'Text ": " ':<>: 'Text name ':<>: 'Text " must be " ':<>: Alternatives kinds
    ':$$: 'Text "but got " ':<>: Given a

type family Alternatives (kinds :: [Type]) :: ErrorMessage where
  Alternatives '[kind] = Phrase kind
  Alternatives (kind ': rest) = Phrase kind ':<>: 'Text " or " ':<>: Alternatives rest

type family Phrase kind :: ErrorMessage where
  Phrase None = 'Text "Nothing"
  Phrase Number = 'Text "a number"
  Phrase (OneOf choices) = 'Text "a label among " ':<>: 'ShowType choices
  Phrase kind = 'ShowType kind

type family Given a :: ErrorMessage where
  Given (Label choice) = 'Text "the label " ':<>: 'ShowType choice
  Given [Char] = 'Text "a String"
  Given a = 'ShowType a

-- The type of a literal

-- | Nothing but its parameter says what type @0@ or @#mean@ has. The incoherent instances let the
-- first be chosen for a type that is still unknown. The class has no methods, so the choice can
-- only decide whether a program compiles.
class Settled (lone :: Type) (item :: Type) a

instance a ~ lone => Settled lone item a
instance {-# INCOHERENT #-} Settled item item a => Settled lone item [a]
instance {-# INCOHERENT #-} Settled lone item a => Settled lone item (Maybe a)
instance {-# INCOHERENT #-} Settled Double item a => Settled lone item (Complex a)
instance {-# INCOHERENT #-} Settled lone item (Label name)
instance {-# INCOHERENT #-} Settled lone item Bool
instance {-# INCOHERENT #-} Settled lone item Char
instance {-# INCOHERENT #-} Settled lone item DType
instance {-# INCOHERENT #-} Settled lone item Double
instance {-# INCOHERENT #-} Settled lone item Float
instance {-# INCOHERENT #-} Settled lone item Generator
instance {-# INCOHERENT #-} Settled lone item Int
instance {-# INCOHERENT #-} Settled lone item Int64
instance {-# INCOHERENT #-} Settled lone item Integer
instance {-# INCOHERENT #-} Settled lone item Number
instance {-# INCOHERENT #-} Settled lone item Tensor
instance {-# INCOHERENT #-} Settled lone item Value

-- The generator lists a parameter's choices first, then its numbers, and 'None' last.
type family LoneLiteral op name (kinds :: [Type]) where
  LoneLiteral op name (OneOf choices ': rest) = Choice op name (OneOf choices ': rest)
  LoneLiteral _ _ kinds = NumberLiteral kinds

type family NumberLiteral (kinds :: [Type]) where
  NumberLiteral (Int ': rest) = If (Elem Double rest) Number Int
  NumberLiteral (String ': _) = String
  NumberLiteral ([Tensor] ': _) = [Tensor]
  NumberLiteral ([item] ': rest) = ItemLiteral ([item] ': rest)
  NumberLiteral (kind ': _) = kind

type family ItemLiteral (kinds :: [Type]) where
  ItemLiteral ([Int] ': [Double] ': _) = Number
  ItemLiteral ([Maybe Int] ': _) = Int
  ItemLiteral (String ': rest) = ItemLiteral rest
  ItemLiteral ([item] ': _) = item
  ItemLiteral (_ ': rest) = ItemLiteral rest
  ItemLiteral '[] = Int

-- | The type of a literal for a parameter that has choices, and perhaps takes numbers too.
data Choice (op :: Symbol) (name :: Symbol) (kinds :: [Type]) = Chosen String | Plain Number

instance Argument (Choice op name kinds) where
  toValue (Chosen choice) = StringValue choice
  toValue (Plain number) = toValue number

instance
  (KnownSymbol choice, Checked op name kinds (Label choice)) =>
  IsLabel choice (Choice op name kinds)
  where
  fromLabel = Chosen (symbolVal (Label :: Label choice))

instance Checked op name kinds Int => Num (Choice op name kinds) where
  fromInteger = Plain . fromInteger
  (+) = arithmetic (+)
  (-) = arithmetic (-)
  (*) = arithmetic (*)
  negate x = arithmetic (const . negate) x x
  abs x = arithmetic (const . abs) x x
  signum x = arithmetic (const . signum) x x

instance
  (Checked op name kinds Double, Num (Choice op name kinds)) =>
  Fractional (Choice op name kinds)
  where
  fromRational = Plain . fromRational
  (/) = arithmetic (/)

-- Arithmetic on a choice gives a text that no operator takes.
arithmetic ::
  (Number -> Number -> Number) -> Choice op name ks -> Choice op name ks -> Choice op name ks
arithmetic function (Plain a) (Plain b) = Plain (function a b)
arithmetic _ _ _ = Chosen "the result of arithmetic on a choice"
