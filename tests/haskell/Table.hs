{-# LANGUAGE ExistentialQuantification #-}
{-# LANGUAGE FlexibleContexts #-}
{-# LANGUAGE FlexibleInstances #-}

-- | Runs the calls that write_examples.py makes of the table's examples.
module Table (Call (..), runCases) where

import Control.Monad (forM_, zipWithM_)
import Data.Complex
import Data.Maybe (fromMaybe)
import Harness
import Tenon
import qualified Tenon.Ops as T

data Array = Wholes [Int] [Int] | Inexacts [Int] [Complex Double] deriving (Read, Show)

-- | The text of a call, its tensors with their dtypes, and its results unless they are random.
data Case = Case String [(String, Array)] (Maybe [Array]) deriving (Read)

-- | It is given its tensors by number.
data Call = forall a. Outcome a => Call ((Int -> Tensor) -> Tenon a)

-- | The results of a call; or nothing, if it is in place.
class Outcome a where outcome :: a -> Maybe [Value]

instance Outcome () where outcome _ = Nothing
instance Outcome Value where outcome = Just . pure
instance Outcome Tensor where outcome = outcome . toValue
instance Outcome Bool where outcome = outcome . toValue
instance Outcome Int where outcome = outcome . toValue
instance Outcome Double where outcome = outcome . toValue
instance Outcome [Int] where outcome = outcome . toValue
instance Outcome [Tensor] where outcome = Just . map toValue
instance Outcome (Maybe Tensor) where outcome = foldMap outcome
instance (Outcome a, Outcome b) => Outcome (a, b) where outcome (a, b) = outcome a <> outcome b

instance (Outcome a, Outcome (b, c)) => Outcome (a, b, c) where
  outcome (a, b, c) = outcome (a, (b, c))

instance (Outcome a, Outcome (b, c, d)) => Outcome (a, b, c, d) where
  outcome (a, b, c, d) = outcome (a, (b, c, d))

instance (Outcome a, Outcome (b, c, d, e)) => Outcome (a, b, c, d, e) where
  outcome (a, b, c, d, e) = outcome (a, (b, c, d, e))

runCases :: [Call] -> IO ()
runCases calls = do
  cases <- map read . lines <$> readFile "cases.txt"
  runTests $
    ("each case has its call", pure (length cases) `equals` length calls) : zipWith test cases calls

test :: Case -> Call -> Test
test (Case text arrays expected) (Call run) = (,) text . scoped $ do
  inputs <- mapM input arrays
  results <- fromMaybe [toValue (head inputs)] . outcome <$> run (inputs !!)
  forM_ expected $ \wanted -> do
    pure (length results) `equals` length wanted
    zipWithM_ compareWith results wanted

input :: (String, Array) -> Tenon Tensor
input (name, array) = do
  made <- case array of
    Wholes sizes items -> fromElements sizes items
    Inexacts sizes items -> fromElements sizes items
  T.to made (head [kind | kind <- [minBound ..], show kind == name])

compareWith :: Value -> Array -> Tenon ()
compareWith result expected = do
  (sizes, items) <- contents result
  let (wantedSizes, wanted) = case expected of
        Wholes extents xs -> (extents, map fromIntegral xs)
        Inexacts extents xs -> (extents, xs)
      close a b = a == b || isNaN a && isNaN b || not (isInfinite b) && abs (a - b) <= margin b
      margin b = 1e-5 * max 1 (abs b)
      same (a :+ b) (c :+ d) = close a c && close b d
  check ("expected " ++ show expected ++ ", got " ++ show (sizes, items)) $
    (sizes == wantedSizes || null wanted && null items) && and (zipWith same items wanted)

contents :: Value -> Tenon ([Int], [Complex Double])
contents result = case result of
  TensorValue x -> do
    dense <- T.toDense x
    (,) <$> shape dense <*> (elements =<< T.to dense Complex128)
  BoolValue x -> pure ([], [fromIntegral (fromEnum x)])
  IntValue x -> pure ([], [fromInteger x])
  FloatValue x -> pure ([], [x :+ 0])
  IntsValue xs -> pure ([length xs], map fromIntegral xs)
  _ -> fail "an unexpected kind of result"
