-- | Tensors, gradients and files. The operators are in "Tenon.Ops" and a module for each namespace
-- and dialect, which are meant to be imported qualified.
--
-- > {-# LANGUAGE OverloadedLabels #-}
-- > import Tenon
-- > import qualified Tenon.Ops as T
-- >
-- > main :: IO ()
-- > main = runTenon $ do
-- >   x <- T.randn' [2, 3] (#requires_grad := True)
-- >   backward =<< T.sum =<< T.mul x x
-- >   grad x >>= mapM_ (\g -> liftIO . putStrLn =<< format g)
module Tenon
  ( -- * Running
    Tenon
  , runTenon
  , withRunner
  , liftIO

    -- * Tensors
  , Tensor
  , DType (..)
  , dtypeSize
  , shape
  , dtype
  , device
  , layout
  , format

    -- ** Elements
  , Element
  , Nested
  , tensor
  , fromElements
  , fromBytes
  , elements
  , scalar
  , toBytes

    -- ** Axis names
  , axis
  , unnamed
  , axisNames

    -- ** Memory
  , scoped
  , HasTensors (..)
  , keep
  , free

    -- * Keywords
  , (:=) (..)
  , Label (..)

    -- ** In signatures
  , Keywords
  , Optional
  , Required
  , Takes
  , Number
  , None
  , OneOf

    -- * Gradients
  , module Tenon.Internal.Autograd

    -- * Operators by name
  , define
  , call
  , Value (..)
  , Argument (toValue)
  , Result
  , KeywordList (keywordList)

    -- * Files
  , module Tenon.Internal.Files

    -- * Errors
  , TenonError (..)
  , errorMessage

    -- * Random numbers and the process
  , Generator
  , module Tenon.Internal.Runtime
  ) where

import Control.Monad.IO.Class (liftIO)
import Tenon.Internal.Autograd
import Tenon.Internal.Call
import Tenon.Internal.DType
import Tenon.Internal.Elements
import Tenon.Internal.Error
import Tenon.Internal.Facts
import Tenon.Internal.Files
import Tenon.Internal.Keywords
import Tenon.Internal.Memory
import Tenon.Internal.Monad
import Tenon.Internal.Number
import Tenon.Internal.Runtime
import Tenon.Internal.Takes
import Tenon.Internal.Value
