-- | Running named tests, and the assertions that they share.
module Harness where

import Control.Exception (SomeException, displayException)
import Control.Monad (filterM, unless)
import Control.Monad.Catch (bracket, try)
import Data.List (isInfixOf)
import System.Directory (getTemporaryDirectory, removeDirectoryRecursive)
import System.Exit (exitFailure)
import System.Mem (performMajorGC)
import System.Posix.Temp (mkdtemp)
import Tenon
import Text.Printf (printf)

type Test = (String, Tenon ())

runTests :: [Test] -> IO ()
runTests tests = do
  failures <- filterM fails tests
  printf "%d passed, %d failed\n" (length tests - length failures) (length failures)
  unless (null failures) exitFailure
  where
    fails (name, test) = either (report name) (const (pure False)) =<< try (runTenon test)
    report name failure =
      True <$ putStrLn ("FAILED " ++ name ++ ": " ++ displayException (failure :: SomeException))

check :: String -> Bool -> Tenon ()
check complaint truth = unless truth (fail complaint)

infix 1 `equals`, `near`

equals :: (Eq a, Show a) => Tenon a -> a -> Tenon ()
equals action expected = do
  actual <- action
  check ("expected " ++ show expected ++ ", got " ++ show actual) (actual == expected)

near :: Tenon Tensor -> [Double] -> Tenon ()
near action expected = do
  actual <- elements =<< action
  check ("expected " ++ show expected ++ ", got " ++ show actual) $
    length actual == length expected && and (zipWith (\a b -> abs (a - b) < 1e-5) actual expected)

holds :: Tensor -> [Double] -> Tenon ()
holds = near . pure

-- | The action throws that kind of error, with a message that has that text.
throws :: (String -> TenonError) -> String -> Tenon a -> Tenon ()
throws kind text action = try action >>= either inspect (const (fail ("no error: " ++ text)))
  where
    inspect failure =
      check ("expected " ++ show (kind text) ++ ", got " ++ show failure) $
        failure == kind (errorMessage failure) && text `isInfixOf` errorMessage failure

floats :: [Float] -> Tenon Tensor
floats = tensor

leaf :: [Float] -> Tenon Tensor
leaf items = do
  x <- floats items
  x <$ setRequiresGrad x True

-- | The live bytes once every finaliser that is due has run.
collect :: Tenon Int
collect = liftIO (performMajorGC >> performMajorGC) >> liveBytes

withFolder :: (FilePath -> Tenon a) -> Tenon a
withFolder = bracket (liftIO make) (liftIO . removeDirectoryRecursive)
  where
    make = mkdtemp . (++ "/tenon") =<< getTemporaryDirectory
