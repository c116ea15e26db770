{-# LANGUAGE DefaultSignatures #-}
{-# LANGUAGE FlexibleInstances #-}
{-# LANGUAGE ScopedTypeVariables #-}
{-# LANGUAGE UndecidableInstances #-}

-- | Elements in and out of tensors. Both ways they are copied, in row-major order.
module Tenon.Internal.Elements
  ( Element
  , Nested
  , tensor
  , fromElements
  , fromBytes
  , elements
  , scalar
  , toBytes
  ) where

import Control.Exception (throwIO)
import Control.Monad (foldM, unless, void, when, zipWithM_)
import Control.Monad.Catch (bracket, throwM)
import Control.Monad.IO.Class (liftIO)
import Data.ByteString (ByteString)
import qualified Data.ByteString as Bytes
import Data.ByteString.Internal (create)
import Data.ByteString.Unsafe (unsafeUseAsCString)
import Data.Complex (Complex)
import Data.List (genericTake)
import Data.Proxy (Proxy (..))
import Foreign hiding (free, void)
import Tenon.Internal.Call
import Tenon.Internal.DType
import Tenon.Internal.Error
import Tenon.Internal.Facts
import Tenon.Internal.Foreign
import Tenon.Internal.Memory
import Tenon.Internal.Monad
import Tenon.Internal.Value

-- | The types that stand for a dtype. 'Int' is int64.
class Element a where
  dtypeFor :: proxy a -> DType
  peekElement :: Ptr a -> Int -> IO a
  default peekElement :: Storable a => Ptr a -> Int -> IO a
  peekElement = peekElemOff
  pokeElement :: Ptr a -> Int -> a -> IO ()
  default pokeElement :: Storable a => Ptr a -> Int -> a -> IO ()
  pokeElement = pokeElemOff

instance Element Word8 where dtypeFor _ = UInt8
instance Element Int8 where dtypeFor _ = Int8
instance Element Int16 where dtypeFor _ = Int16
instance Element Int32 where dtypeFor _ = Int32
instance Element Int64 where dtypeFor _ = Int64
instance Element Float where dtypeFor _ = Float32
instance Element Double where dtypeFor _ = Float64
instance Element (Complex Float) where dtypeFor _ = Complex64
instance Element (Complex Double) where dtypeFor _ = Complex128

instance Element Int where
  dtypeFor _ = Int64
  peekElement array at = fromIntegral <$> peekElemOff (castPtr array :: Ptr Int64) at
  pokeElement array at = pokeElemOff (castPtr array :: Ptr Int64) at . fromIntegral

instance Element Bool where
  dtypeFor _ = Bool
  peekElement array at = toBool <$> peekElemOff (castPtr array :: Ptr Word8) at
  pokeElement array at = pokeElemOff (castPtr array :: Ptr Word8) at . fromBool

-- | An element, or lists of them to any depth.
class Nested a where
  -- The dtype, and the sizes of an empty list's items.
  outline :: proxy a -> (DType, [Int])

  -- Nothing if the lists are ragged.
  sizesOf :: a -> Maybe [Int]

  -- Writes from an index on, and gives the next.
  pokeFrom :: Ptr () -> Int -> a -> IO Int

instance {-# OVERLAPPABLE #-} Element a => Nested a where
  outline proxy = (dtypeFor proxy, [])
  sizesOf _ = Just []
  pokeFrom array at x = pokeElement (castPtr array) at x >> (pure $! at + 1)

instance Nested a => Nested [a] where
  outline _ = (0 :) <$> outline (Proxy :: Proxy a)
  sizesOf items = case map sizesOf items of
    [] -> Just (snd (outline (Proxy :: Proxy [a])))
    first : rest | all (== first) rest -> (length items :) <$> first
    _ -> Nothing
  pokeFrom = foldM . pokeFrom

-- | A tensor with the shape of nested lists, and the dtype of their elements.
--
-- > tensor [[1, 2], [3, 4 :: Float]]
tensor :: Nested a => a -> Tenon Tensor
tensor nested = case sizesOf nested of
  Nothing -> throwM (ShapeError "tensor: the lists of one depth must have the same length")
  Just sizes -> making $ \context ->
    allocaBytesAligned (product sizes * dtypeSize kind) 16 $ \array ->
      pokeFrom array 0 nested >> copyOf context kind sizes array
  where
    kind = fst (outline (Just nested))

-- | A tensor of these sizes, which the elements must fill exactly.
fromElements :: Element a => [Int] -> [a] -> Tenon Tensor
fromElements sizes items = making $ \context -> do
  let kind = dtypeFor items
      count = length (genericTake (countOf sizes + 1) items)
  checkCount "fromElements" sizes "elements" (countOf sizes) count
  allocaBytesAligned (count * dtypeSize kind) 16 $ \array -> do
    zipWithM_ (pokeElement array) [0 ..] items
    copyOf context kind sizes (castPtr array)

-- | The same from memory, in the machine's byte order.
fromBytes :: DType -> [Int] -> ByteString -> Tenon Tensor
fromBytes kind sizes bytes = making $ \context -> do
  let wanted = countOf sizes * toInteger (dtypeSize kind)
  checkCount "fromBytes" sizes "bytes" wanted (Bytes.length bytes)
  when (kind == Bool && Bytes.any (> 1) bytes) . throwIO $
    ValueError "fromBytes: the byte of a bool must be 0 or 1"
  unsafeUseAsCString bytes (copyOf context kind sizes . castPtr)

countOf :: [Int] -> Integer
countOf = product . map toInteger

checkCount :: String -> [Int] -> String -> Integer -> Int -> IO ()
checkCount function sizes unit wanted count
  | any (< 0) sizes = refuse "must not be negative"
  | toInteger count < wanted = refuse (need ++ show count)
  | toInteger count > wanted = refuse (need ++ "more")
  | otherwise = pure ()
  where
    need = "need " ++ show wanted ++ " " ++ unit ++ ", got "
    refuse cause = throwIO (ShapeError (function ++ ": the sizes " ++ show sizes ++ " " ++ cause))

copyOf :: Context -> DType -> [Int] -> Ptr () -> IO Tensor
copyOf context kind sizes array = withArrayLen (map fromIntegral sizes) $ \rank extents ->
  withOwned (tnhs_copy_of array (codeOf kind) extents (fromIntegral rank)) (share context)

-- | All the elements. The type must hold every value of the tensor's dtype: 'Float' reads float16
-- too, and 'Double' reads float32, but neither reads int64.
elements :: forall a. Element a => Tensor -> Tenon [a]
elements source = do
  let kind = dtypeFor (Proxy :: Proxy a)
  own <- dtype source
  unless (kind `holdsExactly` own) . throwM . DTypeError $
    "a tensor of " ++ show own ++ " cannot be read exactly as " ++ show kind ++ "; convert it first"
  withMemory kind source $ \array count ->
    let prepend rest at = (: rest) <$> peekElement (castPtr array) at
     in foldM prepend [] [count - 1, count - 2 .. 0]

-- | The element of a tensor that has just one, under the same rule.
scalar :: Element a => Tensor -> Tenon a
scalar source = do
  sizes <- shape source
  items <- if all (== 1) sizes then elements source else pure []
  case items of
    [lone] -> pure lone
    _ -> throwM (ShapeError ("scalar: expected one element, got the sizes " ++ show sizes))

-- | The elements as they are in memory.
toBytes :: Tensor -> Tenon ByteString
toBytes source = do
  kind <- dtype source
  withMemory kind source $ \array count ->
    let size = count * dtypeSize kind
     in create size $ \copy ->
          when (size > 0) . void $ memcpy (castPtr copy) array (fromIntegral size)

-- The address and number of the elements, contiguous on the CPU and of the dtype `kind`.
withMemory :: DType -> Tensor -> (Ptr () -> Int -> IO a) -> Tenon a
withMemory kind source use = do
  arranged <- layout source
  unless (arranged == "strided") . throwM . ValueError $
    "only a strided tensor's elements can be read, got a " ++ arranged ++ " one"
  ready <- liftIO (withTensor source isReady)
  if ready then lend source else bracket converted free lend
  where
    converted = locally (\context -> context {records = False}) . scoped $ do
      moved <- call "to" [toValue source] [("device", toValue "cpu"), ("dtype", toValue kind)]
      call "contiguous" [TensorValue moved] []
    isReady held = do
      own <- tn_tensor_dtype held
      contiguous <- tn_tensor_is_contiguous held
      array <- tn_tensor_data held
      pure (own == codeOf kind && toBool contiguous && array /= nullPtr)
    lend ready = liftIO . withTensor ready $ \held -> do
      array <- tn_tensor_data held
      use array . fromIntegral =<< tn_tensor_numel held
