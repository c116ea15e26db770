{-# LANGUAGE DataKinds #-}
{-# LANGUAGE FlexibleContexts #-}
{-# LANGUAGE FlexibleInstances #-}
{-# LANGUAGE MultiParamTypeClasses #-}
{-# LANGUAGE TypeFamilies #-}
{-# LANGUAGE TypeOperators #-}
{-# LANGUAGE UndecidableInstances #-}

-- | Keyword arguments, checked against an operator's parameters when the program is compiled.
module Tenon.Internal.Keywords ((:=) (..), Keywords, Optional, Required, KeywordList (..)) where

import Data.Kind (Constraint, Type)
import GHC.TypeLits
import Tenon.Internal.Takes
import Tenon.Internal.Value

-- | A keyword with its value: @#dim := 0@.
data name := a = Label name := a

infix 1 :=

-- | A keyword that may be left out, with the kinds of value that it takes.
data Optional (name :: Symbol) (kinds :: [Type])

-- | A keyword that must be given.
data Required (name :: Symbol) (kinds :: [Type])

-- | @keywords@ suits the operator @op@, whose keywords are @params@. It is one keyword, or a tuple
-- of up to eight keywords or further tuples, in any order.
class KeywordList keywords => Keywords (op :: Symbol) (params :: [Type]) keywords

instance
  (KeywordList keywords, Suit op params '[] (Flat keywords '[])) =>
  Keywords op params keywords

-- With a second instance, GHC leaves the constraint alone while the keywords are unknown.
instance {-# OVERLAPPING #-} Complete op params '[] => Keywords op params ()

type family Flat keywords (rest :: [Type]) :: [Type] where
  Flat () rest = rest
  Flat (a, b) rest = Flat a (Flat b rest)
  Flat (a, b, c) rest = Flat a (Flat (b, c) rest)
  Flat (a, b, c, d) rest = Flat a (Flat (b, c, d) rest)
  Flat (a, b, c, d, e) rest = Flat a (Flat (b, c, d, e) rest)
  Flat (a, b, c, d, e, f) rest = Flat a (Flat (b, c, d, e, f) rest)
  Flat (a, b, c, d, e, f, g) rest = Flat a (Flat (b, c, d, e, f, g) rest)
  Flat (a, b, c, d, e, f, g, h) rest = Flat a (Flat (b, c, d, e, f, g, h) rest)
  Flat other rest = other ': rest

type family Suit op params (seen :: [Symbol]) (given :: [Type]) :: Constraint where
  Suit op params seen '[] = Complete op params seen
  Suit op params seen ((name := a) ': rest) =
    ( Expect 'False (Elem name seen) op name "is given twice"
    , Known op params name a (KindsOf name params)
    , Suit op params (name ': seen) rest
    )
  Suit op _ _ (other ': _) =
    TypeError
      ( 'Text op ':<>: 'Text ": keywords are written (#name := value, ...), in tuples of up to 8"
          ':$$: 'Text "but got " ':<>: 'ShowType other
      )

type family KindsOf (name :: Symbol) (params :: [Type]) :: [Type] where
  KindsOf name (Optional name kinds ': _) = kinds
  KindsOf name (Required name kinds ': _) = kinds
  KindsOf name (_ ': rest) = KindsOf name rest
  KindsOf _ '[] = '[]

type family Known op params name a (kinds :: [Type]) :: Constraint where
  Known op params name _ '[] =
    TypeError (About op name "does not exist" ':$$: 'Text "The keywords are" ':<>: Names params)
  Known op _ name a kinds = Takes op name kinds a

type family Complete op (params :: [Type]) (seen :: [Symbol]) :: Constraint where
  Complete _ '[] _ = ()
  Complete op (Required name _ ': rest) seen =
    (Expect 'True (Elem name seen) op name "is missing", Complete op rest seen)
  Complete op (_ ': rest) seen = Complete op rest seen

type family Expect (wanted :: Bool) (found :: Bool) op name problem :: Constraint where
  Expect same same _ _ _ = ()
  Expect _ _ op name problem = TypeError (About op name problem)

type About op name problem =
  'Text op ':<>: 'Text ": the keyword #" ':<>: 'Text name ':<>: 'Text " " ':<>: 'Text problem

type family Names (params :: [Type]) :: ErrorMessage where
  Names '[] = 'Text ""
  Names (Optional name _ ': rest) = 'Text " #" ':<>: 'Text name ':<>: Names rest
  Names (Required name _ ': rest) = 'Text " #" ':<>: 'Text name ':<>: Names rest

-- | Keywords as a call by name takes them.
class KeywordList a where
  keywordList :: a -> [(String, Value)]

instance KeywordList () where
  keywordList () = []

instance (KnownSymbol name, Argument a) => KeywordList (name := a) where
  keywordList (name := given) = [(symbolVal name, toValue given)]

instance (KeywordList a, KeywordList b) => KeywordList (a, b) where
  keywordList (a, b) = keywordList a ++ keywordList b

instance (KeywordList a, KeywordList (b, c)) => KeywordList (a, b, c) where
  keywordList (a, b, c) = keywordList (a, (b, c))

instance (KeywordList a, KeywordList (b, c, d)) => KeywordList (a, b, c, d) where
  keywordList (a, b, c, d) = keywordList (a, (b, c, d))

instance (KeywordList a, KeywordList (b, c, d, e)) => KeywordList (a, b, c, d, e) where
  keywordList (a, b, c, d, e) = keywordList (a, (b, c, d, e))

instance (KeywordList a, KeywordList (b, c, d, e, f)) => KeywordList (a, b, c, d, e, f) where
  keywordList (a, b, c, d, e, f) = keywordList (a, (b, c, d, e, f))

instance (KeywordList a, KeywordList (b, c, d, e, f, g)) => KeywordList (a, b, c, d, e, f, g) where
  keywordList (a, b, c, d, e, f, g) = keywordList (a, (b, c, d, e, f, g))

instance
  (KeywordList a, KeywordList (b, c, d, e, f, g, h)) =>
  KeywordList (a, b, c, d, e, f, g, h)
  where
  keywordList (a, b, c, d, e, f, g, h) = keywordList (a, (b, c, d, e, f, g, h))
