{-# LANGUAGE DataKinds #-}
{-# LANGUAGE FlexibleContexts #-}
{-# LANGUAGE OverloadedLabels #-}

-- | The forms of a call that the table's examples do not show, and errors.
module Calls (tests) where

import Data.Complex
import Harness
import Tenon
import qualified Tenon.Linalg as Linalg
import qualified Tenon.NN.Functional as F
import qualified Tenon.Ops as T

tests :: [Test]
tests =
  [ ("a literal keeps its kind", literals)
  , ("arguments of other types", otherTypes)
  , ("out", outputs)
  , ("optional results", optionalResults)
  , ("axis names", names)
  , ("generators", generators)
  , ("by name", byName)
  , ("defined operators", defined)
  , ("each kind of error", errors)
  , ("arguments that C cannot hold", unrepresentable)
  ]

literals :: Tenon ()
literals = do
  x <- tensor [1, 2 :: Int]
  (dtype =<< T.mul x 2) `equals` Int64
  (dtype =<< T.mul x 2.0) `equals` Float32
  (elements =<< T.add x 0x4000000000000000) `equals` map (0x4000000000000000 +) [1, 2 :: Int]
  (elements =<< T.sub 1 x) `equals` [0, -1 :: Int]
  T.mul x (-pi / 2) `near` [-pi / 2, -pi]

otherTypes :: Tenon ()
otherTypes = do
  x <- floats [1, -3]
  T.add' x x (#alpha := (0.5 :: Float)) `near` [1.5, -4.5]
  T.clamp' x (#min := Just (0 :: Int), #max := Nothing) `near` [1, 0]
  (elements =<< T.mul x (0 :+ 1)) `equals` [0 :+ 1, 0 :+ (-3) :: Complex Float]
  F.l1Loss' x x (#reduction := toValue "none") `near` [0, 0]
  throws ValueError "must be \"none\", \"mean\" or \"sum\"" $
    F.l1Loss' x x (#reduction := toValue "average")

outputs :: Tenon ()
outputs = do
  x <- tensor [[1, 5], [4, 2 :: Float]]
  [y, values] <- mapM T.zeros [[2, 2], [2]]
  indices <- T.zeros' [2] (#dtype := Int64)
  _ <- T.neg' x (#out := y)
  y `holds` [-1, -5, -4, -2]
  _ <- T.maxDim' x 1 (#out := [values, indices])
  values `holds` [5, 4]
  elements indices `equals` [1, 0 :: Int]

optionalResults :: Tenon ()
optionalResults = do
  x <- floats [3, 1, 3]
  (values, Nothing, Just counts) <- T.unique' x (#return_counts := True)
  values `holds` [1, 3]
  elements counts `equals` [1, 2 :: Int]

names :: Tenon ()
names = do
  x <- (`T.refineNames` [unnamed, axis "größe"]) =<< tensor [[1, 2], [3, 4 :: Float]]
  axisNames x `equals` [Nothing, Just "größe"]
  T.sum' x (#dim := axis "größe") `near` [3, 7]
  throws ValueError "two words" $ T.sum' x (#dim := axis "two words")

generators :: Tenon ()
generators = do
  let draw action = elements =<< action :: Tenon [Float]
  expected <- manualSeed 7 >> draw (T.rand [4])
  [first, second, third] <- mapM newGenerator [7, 7, 8]
  draw (withGenerator first (T.rand [4])) `equals` expected
  draw (T.rand' [4] (#generator := second)) `equals` expected
  ((== expected) <$> draw (withGenerator third (T.rand [4]))) `equals` False

byName :: Tenon ()
byName = do
  x <- floats [-1, 2]
  call "mxnet::Activation" [toValue x] [("act_type", toValue "relu")] `near` [0, 2]
  call "equal" [toValue x, toValue x] [] `equals` True
  throws ArgumentError "did you mean 'sigmoid'?" (call "sigmiod" [] [] :: Tenon ())
  throws ArgumentError "no keyword 'dims'" (call "sum" [toValue x] [("dims", NoValue)] :: Tenon ())
  throws ArgumentError "the result is a tensor" (call "sum" [toValue x] [] :: Tenon Bool)
  throws ArgumentError "a list of 3 tensors" $ do
    three <- floats [1, 2, 3]
    call "unbind" [toValue three] [] :: Tenon (Tensor, Tensor)

cube' :: Keywords "cube" '[Optional "scale" '[Double]] k => Tensor -> k -> Tenon Tensor
cube' x = call "cube" [toValue x] . keywordList

defined :: Tenon ()
defined = do
  define "## Cubes ∛.\r\nop cube(x: Tensor, *, scale: float = 1) -> Tensor = scale * x * x * x"
  x <- leaf [1, 2]
  y <- cube' x (#scale := 0.5)
  y `holds` [0.5, 4]
  (fmap head . (`gradients` [x]) =<< T.sum y) `near` [1.5, 6]
  throws DefinitionError "sigmiod" (define "op broken(x: Tensor) -> Tensor = sigmiod(x)")

errors :: Tenon ()
errors = do
  x <- T.zeros [2, 3]
  whole <- tensor [1, 0 :: Int]
  throws ShapeError "f32[2,3]" (T.matmul x x)
  throws DTypeError "bitwise_not" (T.bitwiseNot x)
  throws IndexError "sum" (T.sum' x (#dim := 5))
  throws ArithmeticError "zero" (T.floorDivide whole whole)
  throws AutogradError "gradient" (backward =<< T.sum x)
  throws DTypeError "requires_grad" (setRequiresGrad whole True)
  throws DeviceError "abacus" (T.zeros' [1] (#device := "abacus"))
  throws MemoryError "" (T.zeros [2 ^ (55 :: Int)])
  throws MatrixError "singular" (Linalg.inv =<< T.zeros [2, 2])
  throws FileError "no-such-file" (load "no-such-file")

unrepresentable :: Tenon ()
unrepresentable = do
  x <- floats [1]
  throws ValueError "64 bits" (T.add x (2 ^ (63 :: Int)))
  throws ValueError "NUL" (T.zeros' [1] (#device := "cpu\0junk"))
  throws ValueError "arithmetic" (Linalg.norm' x (#ord := #fro + 1))
