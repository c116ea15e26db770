-- | Random generators, and the settings and counters of the whole process.
module Tenon.Internal.Runtime
  ( manualSeed
  , newGenerator
  , withGenerator
  , numThreads
  , setNumThreads
  , liveBytes
  , libraryVersion
  ) where

import Control.Exception (mask_, throwIO)
import Control.Monad (when)
import Control.Monad.IO.Class (liftIO)
import Foreign
import Tenon.Internal.Error
import Tenon.Internal.Foreign
import Tenon.Internal.Monad

-- | Restarts the default generator, which otherwise takes its seed from the operating system.
manualSeed :: Word64 -> Tenon ()
manualSeed = liftIO . tn_manual_seed

-- | A generator at the start of a seed's stream.
newGenerator :: Word64 -> Tenon Generator
newGenerator seed = liftIO . mask_ $ do
  made <- tn_generator_new seed
  when (made == nullPtr) . throwIO $ MemoryError "out of memory"
  Generator <$> newForeignPtr tn_generator_free made

-- | Runs an action with a generator in place of the default one. Other threads are not affected.
withGenerator :: Generator -> Tenon a -> Tenon a
withGenerator source = locally $ \context -> context {generator = Just source}

-- | The most system threads that one call may use.
numThreads :: Tenon Int
numThreads = liftIO (fromIntegral <$> tn_get_num_threads)

-- | Sets that number for the whole process. A count below 1 restores the default.
setNumThreads :: Int -> Tenon ()
setNumThreads = liftIO . tn_set_num_threads . fromIntegral . max 0 . min most
  where
    most = fromIntegral (maxBound :: Int32)

-- | The bytes of tensor data in use on the CPU.
liveBytes :: Tenon Int
liveBytes = liftIO (fromIntegral <$> tn_live_bytes)

-- | The version of the library that is running.
libraryVersion :: Tenon String
libraryVersion = liftIO (peekText =<< tn_version)
