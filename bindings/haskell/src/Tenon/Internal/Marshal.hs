-- | Values in the layout of @tn_value@: a tag, a count, and the payload at offset 8.
module Tenon.Internal.Marshal (valueSize, withValues, valueAt, peekValue) where

import Control.Exception (throwIO)
import Control.Monad (when)
import Data.Complex (Complex)
import Foreign
import Tenon.Internal.DType
import Tenon.Internal.Error
import Tenon.Internal.Foreign
import Tenon.Internal.Memory
import Tenon.Internal.Monad
import Tenon.Internal.Value

valueSize :: Int
valueSize = 24

valueAt :: Ptr CValue -> Int -> Ptr CValue
valueAt array index = array `plusPtr` (index * valueSize)

-- | An array of values, which with all that they refer to lasts until the action ends.
withValues :: [Value] -> (Ptr CValue -> IO a) -> IO a
withValues values use = allocaBytes (length values * valueSize) $ \array ->
  let from _ [] = use array
      from slot (given : rest) = pokeValue slot given (from (valueAt slot 1) rest)
   in from array values

pokeValue :: Ptr CValue -> Value -> IO a -> IO a
pokeValue slot given next = case given of
  NoValue -> lone 0 nullPtr
  TensorValue x -> withTensor x (lone 1)
  BoolValue x -> lone 2 (fromBool x :: Int64)
  IntValue x -> do
    when (toInteger (fromInteger x :: Int64) /= x) . throwIO . ValueError $
      "an int must fit in 64 bits, got " ++ take 64 (show x)
    lone 3 (fromInteger x :: Int64)
  FloatValue x -> lone 4 x
  ComplexValue x -> lone 5 x
  StringValue x -> withText x (lone 6)
  DTypeValue x -> lone 7 (fromIntegral (codeOf x) :: Int64)
  GeneratorValue (Generator x) -> withForeignPtr x (lone 8)
  IntsValue xs -> withArrayLen (map fromIntegral xs :: [Int64]) (tagged 9)
  FloatsValue xs -> withArrayLen xs (tagged 10)
  TensorsValue xs -> withMany (maybeWith withTensor) xs (`withArrayLen` tagged 11)
  where
    lone tag = tagged tag 0
    {-# INLINE lone #-}
    {-# INLINE tagged #-}
    tagged tag count payload = do
      when (count > fromIntegral (maxBound :: Int32)) . throwIO $
        ValueError "a list must have fewer than 2^31 items"
      pokeByteOff slot 0 (tag :: Int32)
      pokeByteOff slot 4 (fromIntegral (count :: Int) :: Int32)
      pokeByteOff slot 8 payload
      next

-- | A copy of a result, with new handles to its tensors.
peekValue :: Context -> Ptr CValue -> IO Value
peekValue context slot = do
  tag <- peekByteOff slot 0 :: IO Int32
  case tag of
    1 -> fmap TensorValue . share context =<< payload
    2 -> BoolValue . (/= 0) <$> integer
    3 -> IntValue . toInteger <$> integer
    4 -> FloatValue <$> payload
    5 -> ComplexValue <$> (payload :: IO (Complex Double))
    6 -> fmap StringValue . peekText =<< payload
    7 -> DTypeValue . ofCode <$> integer
    9 -> IntsValue . map fromIntegral <$> (items :: IO [Int64])
    10 -> FloatsValue <$> items
    11 -> fmap TensorsValue . traverse (shareOptional context) =<< items
    _ -> pure NoValue
  where
    integer = payload :: IO Int64
    payload :: Storable a => IO a
    payload = peekByteOff slot 8
    items :: Storable a => IO [a]
    items = do
      count <- peekByteOff slot 4 :: IO Int32
      peekArray (fromIntegral count) =<< payload
