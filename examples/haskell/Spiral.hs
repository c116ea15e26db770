{-# LANGUAGE OverloadedLabels #-}

-- | Trains a small network to tell apart the three arms of a spiral, and fails if it cannot.
module Main (main) where

import Control.Monad (forM_, when, zipWithM_)
import System.Exit (die)
import Tenon
import qualified Tenon.NN.Functional as F
import qualified Tenon.Ops as T
import Text.Printf (printf)

data Layer = Layer {weight :: Tensor, bias :: Tensor}

newLayer :: Int -> Int -> Tenon Layer
newLayer inputs outputs = do
  layer <- Layer <$> T.empty [outputs, inputs] <*> T.zeros [outputs]
  T.normal_' (weight layer) (#std := sqrt (2 / fromIntegral inputs))
  forM_ (parameters [layer]) (`setRequiresGrad` True)
  pure layer

parameters :: [Layer] -> [Tensor]
parameters = concatMap (\layer -> [weight layer, bias layer])

forward :: [Layer] -> Tensor -> Tenon Tensor
forward [] x = pure x
forward (layer : rest) x = do
  y <- F.linear' x (weight layer) (#bias := bias layer)
  if null rest then pure y else forward rest =<< F.gelu' y (#approximate := #tanh)

-- | Noisy points, and the arm of each.
spiral :: Int -> Tenon (Tensor, Tensor)
spiral count = do
  let samples = [(arm, fromIntegral i / fromIntegral count) | arm <- [0 .. 2], i <- [1 .. count]]
      point (arm, r) = [r * wave (4 * r + 2.1 * fromIntegral arm) | wave <- [sin, cos]]
  points <- tensor (map point samples :: [[Float]])
  noise <- T.randnLike points
  (,) <$> T.add' points noise (#alpha := 0.02) <*> tensor (map fst samples :: [Int])

-- | One step of gradient descent with momentum. The scope frees all that it makes.
step :: [Layer] -> [Tensor] -> (Tensor, Tensor) -> Tenon Double
step network velocities (points, arms) = scoped $ do
  loss <- (`F.crossEntropy` arms) =<< forward network points
  slopes <- gradients loss (parameters network)
  noGrad $ do
    zipWithM_ (\v slope -> T.mul_ v 0.9 >> T.add_ v slope) velocities slopes
    zipWithM_ (\p v -> T.sub_' p v (#alpha := 0.1)) (parameters network) velocities
  scalar loss

accuracy :: [Layer] -> (Tensor, Tensor) -> Tenon Double
accuracy network (points, arms) = scoped . noGrad $ do
  scores <- forward network points
  hits <- T.eq arms =<< T.argmax' scores (#dim := 1)
  scalar =<< T.mean' hits (#dtype := Float32)

main :: IO ()
main = runTenon $ do
  manualSeed 0
  network <- sequence [newLayer 2 32, newLayer 32 32, newLayer 32 3]
  velocities <- mapM T.zerosLike (parameters network)
  training <- spiral 100
  forM_ [1 .. 400 :: Int] $ \number -> do
    loss <- step network velocities training
    when (number `mod` 100 == 0) . liftIO $ printf "step %d: loss %.4f\n" number loss
  score <- accuracy network =<< spiral 70
  liftIO $ do
    printf "accuracy on new points: %.1f%%\n" (100 * score)
    when (score < 0.95) (die "the network has not learnt the spiral")
