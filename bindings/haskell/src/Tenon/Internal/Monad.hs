{-# LANGUAGE DerivingVia #-}
{-# LANGUAGE RankNTypes #-}

-- | The monad, which carries what C programs keep in their thread.
module Tenon.Internal.Monad
  ( Tenon (..)
  , Context (..)
  , Scope
  , Tensor (..)
  , Generator (..)
  , runTenon
  , withRunner
  , locally
  ) where

import Control.Monad.Catch (MonadCatch, MonadMask, MonadThrow)
import Control.Monad.IO.Class (MonadIO)
import Control.Monad.Trans.Reader (ReaderT (..))
import Data.IORef (IORef)
import Foreign (ForeignPtr)
import Tenon.Internal.Foreign

-- | A handle to an array of numbers, which can change in place. The collector frees it in time;
-- @scoped@ and @free@ do so at once.
newtype Tensor = Tensor (ForeignPtr CHandle)

-- | A stream of random numbers. Threads may share one.
newtype Generator = Generator (ForeignPtr CGenerator)

-- | The tensors that a scope will free, or nothing once it has ended.
type Scope = IORef (Maybe [Tensor])

data Context = Context
  { records :: !Bool
  , generator :: !(Maybe Generator)
  , scope :: !(Maybe Scope)
  }

-- | 'IO' that knows whether to record gradients, which generator to draw from, and which scope owns
-- its results. Every operator is an action: any tensor may be changed in place, and a call may
-- extend the gradient graph or fail.
newtype Tenon a = Tenon {inContext :: Context -> IO a}
  deriving
    (Functor, Applicative, Monad, MonadFail, MonadIO, MonadThrow, MonadCatch, MonadMask)
    via ReaderT Context IO

-- | Runs an action with gradients on, the default generator and no scope. It costs nothing, and
-- tensors may pass from one run to another.
runTenon :: Tenon a -> IO a
runTenon action = inContext action (Context True Nothing Nothing)

-- | Gives 'IO' code, such as @forkIO@ or @timeout@, a way to run actions in the present context.
withRunner :: ((forall a. Tenon a -> IO a) -> IO b) -> Tenon b
withRunner use = Tenon $ \context -> use (`inContext` context)

locally :: (Context -> Context) -> Tenon a -> Tenon a
locally change action = Tenon (inContext action . change)
