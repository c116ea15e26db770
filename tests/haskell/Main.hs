module Main (main) where

import qualified Calls
import qualified Elements
import qualified Gradients
import Harness
import qualified Lifetimes
import qualified Threads

main :: IO ()
main =
  runTests (concat [Calls.tests, Elements.tests, Gradients.tests, Lifetimes.tests, Threads.tests])
