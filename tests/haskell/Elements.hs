{-# LANGUAGE OverloadedLabels #-}

-- | Data in and out: lists, bytes and files.
module Elements (tests) where

import Control.Monad (forM_)
import qualified Data.ByteString as Bytes
import Data.Complex
import Data.Int
import Data.Word
import Harness
import System.Directory (listDirectory)
import Tenon
import qualified Tenon.Ops as T

tests :: [Test]
tests =
  [ ("the extremes of each element type", extremes)
  , ("16-bit floats", halves)
  , ("bytes of every dtype", everyDType)
  , ("shapes of nested lists", nesting)
  , ("views, and other layouts", views)
  , ("reading never rounds", exactness)
  , ("the wrong amount of data", amounts)
  , ("printing", printing)
  , ("files", files)
  ]

extremes :: Tenon ()
extremes = do
  trip Bool [True, False, True]
  trip UInt8 [minBound, maxBound :: Word8]
  trip Int8 [minBound, maxBound :: Int8]
  trip Int16 [minBound, maxBound :: Int16]
  trip Int32 [minBound, maxBound :: Int32]
  trip Int64 [minBound, maxBound :: Int64]
  trip Int64 [minBound, maxBound :: Int]
  trip Float32 [1e-45, -1 / 0 :: Float]
  trip Float64 [5e-324, 1 / 3 :: Double]
  trip Complex64 [1 :+ 2, 3 :+ (-4) :: Complex Float]
  trip Complex128 [0.1 :+ 1e300, 3 :+ 4 :: Complex Double]
  where
    trip kind items = do
      x <- fromElements [length items] items
      dtype x `equals` kind
      (elements =<< T.flip x [0]) `equals` reverse items

halves :: Tenon ()
halves = do
  fromBytes Float16 [2] (Bytes.pack [0x00, 0x3c, 0x00, 0xc1]) `near` [1, -2.5]
  (toBytes =<< (`T.to` BFloat16) =<< floats [1, -2.5]) `equals` Bytes.pack [0x80, 0x3f, 0x20, 0xc0]

everyDType :: Tenon ()
everyDType = forM_ [minBound ..] $ \kind -> do
  bytes <- toBytes =<< (`T.to` kind) =<< floats [1, 0, 1]
  pure (Bytes.length bytes) `equals` 3 * dtypeSize kind
  x <- fromBytes kind [3] bytes
  dtype x `equals` kind
  (elements =<< T.ne x 0) `equals` [True, False, True]

nesting :: Tenon ()
nesting = do
  (shape =<< tensor (1 :: Double)) `equals` []
  (shape =<< tensor [[[1, 2, 3 :: Int]], [[4, 5, 6]]]) `equals` [2, 1, 3]
  (shape =<< tensor ([] :: [[Float]])) `equals` [0, 0]
  (elements =<< tensor [[], [] :: [Bool]]) `equals` ([] :: [Bool])
  throws ShapeError "same length" (tensor [[[1], [2]], [[3], [4, 5 :: Int]]])

views :: Tenon ()
views = do
  x <- fromElements [2, 3] [1 .. 6 :: Double]
  T.t x `near` [1, 4, 2, 5, 3, 6]
  T.select x 0 1 `near` [4, 5, 6]
  sparse <- T.toSparseCsr x
  layout sparse `equals` "sparse_csr"
  throws ValueError "sparse_csr" (toBytes sparse)
  meta <- T.zeros' [2] (#device := "meta")
  device meta `equals` "meta"
  throws DeviceError "meta" (toBytes meta)

exactness :: Tenon ()
exactness = do
  (scalar =<< tensor [7 :: Int32]) `equals` (7 :: Double)
  throws DTypeError "Int64" (scalar =<< tensor (7 :: Int) :: Tenon Double)
  throws DTypeError "Float64" (scalar =<< tensor (0.1 :: Double) :: Tenon Float)
  throws DTypeError "Int8" (scalar =<< tensor (-1 :: Int8) :: Tenon Word8)
  throws ShapeError "[2]" (scalar =<< floats [1, 2] :: Tenon Float)

amounts :: Tenon ()
amounts = do
  throws ShapeError "need 4 elements, got 3" (fromElements [2, 2] [1, 2, 3 :: Int])
  throws ShapeError "got more" (fromElements [2] [1 :: Int ..])
  throws ShapeError "negative" (fromElements [-1, -1] [1 :: Int])
  throws ShapeError "need 8 bytes, got 7" (fromBytes Float32 [2] (Bytes.replicate 7 0))
  throws ShapeError "got 0" (fromBytes Float32 [2 ^ (62 :: Int), 4] Bytes.empty)
  throws ShapeError "16" (fromElements (replicate 17 1) [True])
  throws ValueError "0 or 1" (fromBytes Bool [1] (Bytes.singleton 2))

printing :: Tenon ()
printing = do
  (format =<< floats [1, 2.5]) `equals` "tensor([1.0000, 2.5000])"
  long <- format =<< T.arangeEnd 1000
  pure (length long > 4000, drop (length long - 5) long) `equals` (True, "999])")

files :: Tenon ()
files = withFolder $ \folder -> do
  x <- tensor [[1, 2], [3, 4 :: Float]]
  flipped <- T.t x
  forM_ ["/a.safetensors", "/ü.npz"] $ \name -> do
    save (folder ++ name) [("z", x), ("größe", flipped)]
    [("z", first), ("größe", second)] <- load (folder ++ name)
    first `holds` [1, 2, 3, 4]
    second `holds` [1, 3, 2, 4]
  saveWithMetadata (folder ++ "/b") [] [("step", "7")]
  (snd <$> loadWithMetadata (folder ++ "/b")) `equals` [("step", "7")]
  throws ValueError "'z' is given twice" (save (folder ++ "/c") [("z", x), ("z", flipped)])
  throws FileError "missing" (save (folder ++ "/missing/c") [("z", x)])
  (length <$> liftIO (listDirectory folder)) `equals` 3
