{-# LANGUAGE FlexibleInstances #-}

-- | What operators take and return, and the Haskell types that stand for it.
module Tenon.Internal.Value (Value (..), Argument (..), Result (..), describe) where

import Data.Complex (Complex (..))
import Data.Int (Int64)
import Data.Maybe (catMaybes, fromMaybe)
import GHC.Float (float2Double)
import Tenon.Internal.DType
import Tenon.Internal.Memory
import Tenon.Internal.Monad
import Tenon.Internal.Number

-- | Any argument or result. A keyword takes one whatever its type, and it is checked at run time.
data Value
  = NoValue
  | TensorValue !Tensor
  | BoolValue !Bool
  | IntValue !Integer
  | FloatValue !Double
  | ComplexValue !(Complex Double)
  | StringValue String
  | DTypeValue !DType
  | GeneratorValue !Generator
  | IntsValue [Int]
  | FloatsValue [Double]
  | -- | A list, or several results, of which some may be absent.
    TensorsValue [Maybe Tensor]

instance HasTensors Value where
  tensorsOf (TensorValue x) = [x]
  tensorsOf (TensorsValue xs) = catMaybes xs
  tensorsOf _ = []

-- | What kind of value it is, for a message.
describe :: Value -> String
describe given = case given of
  NoValue -> "none"
  TensorValue _ -> "a tensor"
  BoolValue _ -> "a bool"
  IntValue _ -> "an int"
  FloatValue _ -> "a float"
  ComplexValue _ -> "a complex number"
  StringValue _ -> "a string"
  DTypeValue _ -> "a dtype"
  GeneratorValue _ -> "a generator"
  IntsValue _ -> "a list of ints"
  FloatsValue _ -> "a list of floats"
  TensorsValue xs -> "a list of " ++ show (length xs) ++ " tensors"

-- | The types that can be passed to an operator.
class Argument a where
  toValue :: a -> Value

instance Argument Value where toValue = id
instance Argument Tensor where toValue = TensorValue
instance Argument Bool where toValue = BoolValue
instance Argument Int where toValue = IntValue . toInteger
instance Argument Int64 where toValue = IntValue . toInteger
instance Argument Integer where toValue = IntValue
instance Argument Float where toValue = FloatValue . float2Double
instance Argument Double where toValue = FloatValue
instance Argument (Complex Float) where toValue = ComplexValue . fmap float2Double
instance Argument (Complex Double) where toValue = ComplexValue
instance Argument DType where toValue = DTypeValue
instance Argument Generator where toValue = GeneratorValue
instance Argument a => Argument (Maybe a) where toValue = maybe NoValue toValue
instance Item a => Argument [a] where toValue = listValue

instance Argument Number where
  toValue (Whole n) = IntValue n
  toValue (Inexact x) = FloatValue x

-- | The types whose lists can be passed.
class Item a where
  listValue :: [a] -> Value

instance Item Char where listValue = StringValue
instance Item Tensor where listValue = TensorsValue . map Just
instance Item Int where listValue = IntsValue
instance Item Int64 where listValue = IntsValue . map fromIntegral
instance Item Float where listValue = FloatsValue . map float2Double
instance Item Double where listValue = FloatsValue

-- The lowest int is @TN_NO_INT@.
instance Item (Maybe Int) where listValue = IntsValue . map (fromMaybe minBound)

instance Item Number where
  listValue numbers = maybe (FloatsValue (map inexact numbers)) IntsValue (traverse int numbers)
    where
      int (Whole n) | toInteger (fromInteger n :: Int) == n = Just (fromInteger n)
      int _ = Nothing

-- | The types that a call can return. Several results are a tuple or a list, and @()@ drops any.
class Result a where
  fromValue :: Value -> Maybe a

  -- The result, if it does not depend on the value, which then needs no handles.
  regardless :: Maybe a
  regardless = Nothing

instance Result () where
  fromValue _ = Just ()
  regardless = Just ()

instance Result Value where
  fromValue = Just

instance Result Tensor where
  fromValue given = case given of TensorValue x -> Just x; _ -> Nothing

instance Result Bool where
  fromValue given = case given of BoolValue x -> Just x; _ -> Nothing

instance Result Int where
  fromValue given = case given of IntValue x -> Just (fromInteger x); _ -> Nothing

instance Result Double where
  fromValue given = case given of FloatValue x -> Just x; _ -> Nothing

instance Result [Int] where
  fromValue given = case given of IntsValue xs -> Just xs; _ -> Nothing

instance Result [Double] where
  fromValue given = case given of FloatsValue xs -> Just xs; _ -> Nothing

instance Result [Tensor] where
  fromValue given = case given of
    TensorValue x -> Just [x]
    TensorsValue xs -> sequence xs
    _ -> Nothing

instance Result a => Result (Maybe a) where
  fromValue NoValue = Just Nothing
  fromValue given = Just <$> fromValue given

-- The first of several results, and the rest.
split :: (Result first, Result rest) => Value -> Maybe (first, rest)
split given = case given of
  TensorsValue (x : rest) -> (,) <$> fromValue (toValue x) <*> fromValue (remaining rest)
  TensorValue _ -> (,) <$> fromValue given <*> fromValue NoValue
  NoValue -> (,) <$> fromValue NoValue <*> fromValue NoValue
  _ -> Nothing
  where
    remaining [lone] = toValue lone
    remaining several = TensorsValue several

instance (Result a, Result b) => Result (a, b) where
  fromValue = split

instance (Result a, Result b, Result c) => Result (a, b, c) where
  fromValue = fmap (\(a, (b, c)) -> (a, b, c)) . split

instance (Result a, Result b, Result c, Result d) => Result (a, b, c, d) where
  fromValue = fmap (\(a, (b, c, d)) -> (a, b, c, d)) . split

instance (Result a, Result b, Result c, Result d, Result e) => Result (a, b, c, d, e) where
  fromValue = fmap (\(a, (b, c, d, e)) -> (a, b, c, d, e)) . split
