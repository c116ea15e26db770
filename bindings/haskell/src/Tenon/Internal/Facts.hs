-- | What can be asked of a tensor. These are actions, since in-place operators change the answers.
module Tenon.Internal.Facts (shape, dtype, device, layout, axisNames, format, axis, unnamed) where

import Control.Monad ((<=<))
import Control.Monad.IO.Class (liftIO)
import Foreign
import Foreign.C (CString)
import System.IO.Unsafe (unsafePerformIO)
import Tenon.Internal.DType
import Tenon.Internal.Error
import Tenon.Internal.Foreign
import Tenon.Internal.Memory
import Tenon.Internal.Monad

fact :: (Ptr CTensor -> IO a) -> Tensor -> Tenon a
fact ask source = liftIO (withTensor source ask)

ofEachAxis :: (Ptr CTensor -> Int64 -> IO a) -> Tensor -> Tenon [a]
ofEachAxis ask = fact $ \held -> do
  rank <- tn_tensor_rank held
  traverse (ask held) [0 .. fromIntegral rank - 1]

-- | The size of each axis.
shape :: Tensor -> Tenon [Int]
shape = ofEachAxis $ \held -> fmap fromIntegral . tn_tensor_size held

-- | The name of each axis.
axisNames :: Tensor -> Tenon [Maybe String]
axisNames = ofEachAxis $ \held -> maybePeek peekText <=< tn_tensor_name held

-- | The type of the elements.
dtype :: Tensor -> Tenon DType
dtype = fact (fmap ofCode . tn_tensor_dtype)

-- | @cpu@, @cuda@, @webgpu@ or @meta@.
device :: Tensor -> Tenon String
device = fact (peekText <=< tn_tensor_device)

-- | @strided@, @sparse_csr@, @row_sparse@ or @packed@.
layout :: Tensor -> Tenon String
layout = fact (peekText <=< tn_tensor_layout)

-- | The tensor as PyTorch prints it.
format :: Tensor -> Tenon String
format = fact (within 1024)
  where
    within room held = allocaBytes room $ \buffer -> do
      size <- fromIntegral <$> tn_tensor_format held buffer (fromIntegral room)
      if size < room then peekText buffer else within (size + 1) held

-- | The number that stands for an axis name, wherever an operator takes an axis or a name. It holds
-- for the life of the process. Using one that is no identifier throws 'ValueError'.
--
-- > T.sum' x (#dim := axis "time")
axis :: String -> Int
axis name = unsafePerformIO (withText name numberOf)

-- | In a list of names, an axis that has none.
unnamed :: Int
unnamed = unsafePerformIO (numberOf nullPtr)
{-# NOINLINE unnamed #-}

numberOf :: CString -> IO Int
numberOf name = alloca $ \number -> checked (tn_axis_of name number) >> fromIntegral <$> peek number
