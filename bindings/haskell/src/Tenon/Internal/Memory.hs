{-# LANGUAGE DefaultSignatures #-}
{-# LANGUAGE GADTs #-}
{-# LANGUAGE TupleSections #-}

-- | The lifetime of tensors. A handle holds one reference, and each use takes another, so that no
-- order of freeing and using can reach freed memory.
module Tenon.Internal.Memory
  ( share
  , shareOptional
  , withOwned
  , withTensor
  , making
  , free
  , keep
  , scoped
  , HasTensors (..)
  ) where

import Control.Exception
import Control.Monad (unless, when, (<$!>))
import Control.Monad.IO.Class (liftIO)
import Data.Complex (Complex)
import Data.Foldable (toList, traverse_)
import Data.IORef
import Data.List (foldl', partition)
import Data.Map (Map)
import Data.Maybe (fromMaybe, isNothing)
import qualified Data.Set as Set
import Foreign hiding (free)
import Foreign.ForeignPtr.Unsafe (unsafeForeignPtrToPtr)
import System.IO.Unsafe (unsafePerformIO)
import System.Mem (performMajorGC, performMinorGC)
import Tenon.Internal.Error
import Tenon.Internal.Foreign
import Tenon.Internal.Monad

-- | A new handle to a borrowed tensor, which belongs to the context's scope.
share :: Context -> Ptr CTensor -> IO Tensor
share context borrowed = mask_ $ do
  pointer <- tnhs_handle_new borrowed
  when (pointer == nullPtr) . throwIO $ MemoryError "out of memory"
  made <- Tensor <$> newForeignPtr tnhs_handle_finalize pointer
  made <$ enlist context [made]

shareOptional :: Context -> Ptr CTensor -> IO (Maybe Tensor)
shareOptional = maybePeek . share

-- A thread may outlive its scope. What it makes afterwards is left to the collector.
enlist :: Context -> [Tensor] -> IO ()
enlist context tensors = traverse_ (`atomicModifyIORef'` add) (scope context)
  where
    add held = ((\earlier -> foldl' (flip (:)) earlier tensors) <$!> held, ())

-- | Borrows what a C function returns, or throws it if it is an error tensor.
withOwned :: IO (Ptr CTensor) -> (Ptr CTensor -> IO a) -> IO a
withOwned make use = bracket make tn_release $ \made -> do
  failure <- tn_tensor_error made
  unless (failure == nullPtr) $ throwIO =<< readError failure
  use made

withTensor :: Tensor -> (Ptr CTensor -> IO a) -> IO a
withTensor (Tensor held) use =
  bracket (withForeignPtr held tnhs_handle_tensor) tn_release $ \borrowed -> do
    when (borrowed == nullPtr) . throwIO $
      FreedError "a tensor was used after it was freed, or after the end of its scope"
    use borrowed

-- | An action that makes tensors. Outside any open scope, only the collector would free them.
making :: (Context -> IO a) -> Tenon a
making action = Tenon $ \context -> do
  result <- action context
  owned <- maybe (pure Nothing) readIORef (scope context)
  result <$ when (isNothing owned) collectIfDue

-- The collector sees a tensor as a few words, so it is run whenever the bytes of all tensors have
-- doubled since they were last lowest.
collectIfDue :: IO ()
collectIfDue = do
  held <- tnhs_held_bytes
  lowest <- readIORef lowestBytes
  when (held < lowest) $ writeIORef lowestBytes held
  when (held - lowest > max leastGrowth lowest) $ do
    writeIORef lowestBytes held
    performMajorGC
    performMinorGC -- The finalisers of one collection run at the start of the next.
    writeIORef lowestBytes =<< tnhs_held_bytes
  where
    leastGrowth = 64 * 1024 * 1024

lowestBytes :: IORef Int64
lowestBytes = unsafePerformIO (newIORef 0)
{-# NOINLINE lowestBytes #-}

address :: Tensor -> Ptr CHandle
address (Tensor held) = unsafeForeignPtrToPtr held

freeAll :: [Tensor] -> IO ()
freeAll tensors = do
  withArrayLen (map address tensors) $ \count array -> tnhs_handles_clear array (fromIntegral count)
  traverse_ (\(Tensor held) -> touchForeignPtr held) tensors

-- | Gives up a handle now. The memory goes once no view, graph or running call needs it. To free a
-- tensor again does nothing, and to use it throws 'FreedError'.
free :: Tensor -> Tenon ()
free held = liftIO (freeAll [held])

-- | Another handle to the same tensor, which no scope owns: one to store in an 'IORef', or to send
-- to another thread.
keep :: Tensor -> Tenon Tensor
keep held = Tenon $ \context -> withTensor held (share context {scope = Nothing})

-- | Runs an action and frees every tensor that it made, whether it returns or throws. Those in its
-- result pass to the enclosing scope, or else to the collector.
scoped :: HasTensors a => Tenon a -> Tenon a
scoped action = making $ \outer -> mask $ \restore -> do
  inner <- newIORef (Just [])
  let close = fromMaybe [] <$> atomicModifyIORef' inner (Nothing,)
      run = do
        result <- inContext action outer {scope = Just inner}
        (,) result <$> evaluate (Set.fromList (map address (tensorsOf result)))
  (result, spared) <- restore run `onException` (freeAll =<< close)
  (kept, dropped) <- partition ((`Set.member` spared) . address) <$> close
  enlist outer kept
  result <$ freeAll dropped

-- | What a scope can return. For a 'Foldable' of such things, an empty instance will do.
class HasTensors a where
  tensorsOf :: a -> [Tensor]
  default tensorsOf :: (a ~ f b, Foldable f, HasTensors b) => a -> [Tensor]
  tensorsOf = concatMap tensorsOf . toList

instance HasTensors Tensor where tensorsOf = pure
instance HasTensors () where tensorsOf _ = []
instance HasTensors Bool where tensorsOf _ = []
instance HasTensors Char where tensorsOf _ = []
instance HasTensors Int where tensorsOf _ = []
instance HasTensors Int64 where tensorsOf _ = []
instance HasTensors Integer where tensorsOf _ = []
instance HasTensors Float where tensorsOf _ = []
instance HasTensors Double where tensorsOf _ = []
instance HasTensors (Complex a) where tensorsOf _ = []
instance HasTensors a => HasTensors [a]
instance HasTensors a => HasTensors (Maybe a)
instance HasTensors a => HasTensors (Map key a)

instance (HasTensors a, HasTensors b) => HasTensors (Either a b) where
  tensorsOf = either tensorsOf tensorsOf

instance (HasTensors a, HasTensors b) => HasTensors (a, b) where
  tensorsOf (a, b) = tensorsOf a ++ tensorsOf b

instance (HasTensors a, HasTensors b, HasTensors c) => HasTensors (a, b, c) where
  tensorsOf (a, b, c) = tensorsOf (a, (b, c))

instance (HasTensors a, HasTensors b, HasTensors c, HasTensors d) => HasTensors (a, b, c, d) where
  tensorsOf (a, b, c, d) = tensorsOf ((a, b), (c, d))
