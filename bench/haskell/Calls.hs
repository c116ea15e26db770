{-# LANGUAGE OverloadedLabels #-}

-- | The processor time of small calls, with the freeing of their results: the best of 50 rounds.
module Main (main) where

import Control.Monad (replicateM, replicateM_)
import System.CPUTime (getCPUTime)
import Tenon
import qualified Tenon.Ops as T
import Text.Printf (printf)

measure :: String -> (Tenon () -> Tenon ()) -> Tenon a -> Tenon ()
measure name around action = do
  rounds <- replicateM 50 $ do
    before <- liftIO getCPUTime
    replicateM_ 100 (around (replicateM_ 100 action))
    subtract before <$> liftIO getCPUTime
  liftIO $ printf "%-32s %4d ns\n" name (minimum rounds `div` (10000 * 1000))

main :: IO ()
main = runTenon $ do
  [x, y] <- replicateM 2 (T.zeros [4])
  measure "add, left to the collector" id (T.add x y)
  measure "add, in a scope" scoped (T.add x y)
  measure "add with a keyword, in a scope" scoped (T.add' x y (#alpha := 2))
  measure "add in place" id (T.add_ x y)
