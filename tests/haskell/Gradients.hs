-- | Gradients, against derivatives worked by hand and finite differences.
module Gradients (tests) where

import Control.Monad (forM, replicateM_)
import Data.Maybe (isJust)
import Harness
import Tenon
import qualified Tenon.NN.Functional as F
import qualified Tenon.Ops as T

tests :: [Test]
tests =
  [ ("backward accumulates", accumulation)
  , ("a layer against finite differences", differences)
  , ("the gradient mode", modes)
  , ("second derivatives", secondOrder)
  , ("the settings of a pass", settings)
  , ("a graph outlives the handles of its tensors", outliving)
  ]

gradOf :: Tensor -> Tenon Tensor
gradOf x = maybe (fail "no gradient") pure =<< grad x

sumOfCubes :: Tensor -> Tenon Tensor
sumOfCubes x = T.sum =<< T.pow x 3

accumulation :: Tenon ()
accumulation = do
  x <- leaf [1, 2]
  replicateM_ 2 (backward =<< sumOfCubes x)
  gradOf x `near` [6, 24]
  setGrad x . Just =<< floats [7, 8]
  gradOf x `near` [7, 8]
  setGrad x Nothing
  (isJust <$> grad x) `equals` False
  doubled <- T.mul x 2
  retainGrad doubled
  backward =<< sumOfCubes doubled
  gradOf doubled `near` [12, 48]

differences :: Tenon ()
differences = do
  inputs <- tensor [[0.5, -1, 2], [1.5, 0.25, -0.75 :: Double]]
  labels <- tensor [1, 0 :: Int]
  let start = [0.1, -0.2, 0.3, 0.4, 0.5, -0.6 :: Double]
      loss w = (`F.crossEntropy` labels) =<< T.tanh =<< F.linear inputs w
      moved at step =
        scalar =<< loss =<< fromElements [2, 3] [x + step * unit i at | (i, x) <- zip [0 ..] start]
      unit i at = if i == (at :: Int) then 1 else 0
  expected <- forM [0 .. 5] $ \at -> (\a b -> (a - b) / 2e-6) <$> moved at 1e-6 <*> moved at (-1e-6)
  w <- fromElements [2, 3] start
  setRequiresGrad w True
  [slope] <- (`gradients` [w]) =<< loss w
  slope `holds` expected
  (isJust <$> grad w) `equals` False

modes :: Tenon ()
modes = do
  x <- leaf [1]
  let state = (,) <$> gradEnabled <*> (requiresGrad =<< T.exp x)
  state `equals` (True, True)
  noGrad state `equals` (False, False)
  noGrad (enableGrad state) `equals` (True, True)
  throws AutogradError "leaf" (T.add_ x 1)
  noGrad (T.add_ x 1)
  x `holds` [2]
  setRequiresGrad x False
  state `equals` (True, False)

secondOrder :: Tenon ()
secondOrder = do
  x <- leaf [1, 2]
  loss <- sumOfCubes x
  [Just slope] <- gradientsWith defaultBackward {createGraph = True} [loss] [x]
  slope `holds` [3, 12]
  [curvature] <- (`gradients` [x]) =<< T.sum slope
  curvature `holds` [6, 12]

settings :: Tenon ()
settings = do
  [x, unused] <- mapM leaf [[1, 2], [3]]
  y <- T.mul x x
  seed <- floats [1, 10]
  let seeded = defaultBackward {outputGrads = [seed]}
  [Just slope, Nothing] <- gradientsWith seeded {retainGraph = True} [y] [x, unused]
  slope `holds` [2, 40]
  throws AutogradError "" ((`gradients` [x, unused]) =<< sumOfCubes x)
  throws AutogradError "" (backward y)
  backwardWith seeded [y]
  gradOf x `near` [2, 40]
  throws AutogradError "freed" (backwardWith seeded [y])

outliving :: Tenon ()
outliving = do
  x <- leaf [0, 1]
  loss <- scoped (T.sum =<< T.square =<< T.exp x)
  _ <- collect
  backward loss
  gradOf x `near` [2, 2 * exp 2]
