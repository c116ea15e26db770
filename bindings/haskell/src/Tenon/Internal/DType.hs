-- | Element types.
module Tenon.Internal.DType (DType (..), codeOf, ofCode, dtypeSize, holdsExactly) where

import Foreign.C (CInt)
import Tenon.Internal.Foreign

-- | The type of a tensor's elements.
data DType
  = Bool
  | UInt8
  | Int8
  | Int16
  | Int32
  | Int64
  | Float16
  | BFloat16
  | Float32
  | Float64
  | Complex64
  | Complex128
  deriving (Eq, Ord, Enum, Bounded, Show)

-- The constructors are in the order of @tn_dtype@, which counts from 1.
codeOf :: DType -> CInt
codeOf = fromIntegral . succ . fromEnum

ofCode :: Integral code => code -> DType
ofCode = toEnum . pred . fromIntegral

-- | The bytes in one element.
dtypeSize :: DType -> Int
dtypeSize = fromIntegral . tn_dtype_size . codeOf

-- | Whether every value of the second dtype is also one of the first.
holdsExactly :: DType -> DType -> Bool
holdsExactly wide narrow = wide == narrow || any (holdsExactly wide) (nextWider narrow)
  where
    nextWider dtype = case dtype of
      Bool -> [UInt8, Int8]
      UInt8 -> [Int16, Float16, BFloat16]
      Int8 -> [Int16, Float16, BFloat16]
      Int16 -> [Int32, Float32]
      Int32 -> [Int64, Float64]
      Int64 -> []
      Float16 -> [Float32]
      BFloat16 -> [Float32]
      Float32 -> [Float64, Complex64]
      Float64 -> [Complex128]
      Complex64 -> [Complex128]
      Complex128 -> []
