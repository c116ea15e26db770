{-# LANGUAGE OverloadedLabels #-}

-- | Many Haskell threads on two capabilities.
module Threads (tests) where

import Control.Concurrent
import Control.Exception (SomeException, throwIO)
import Control.Monad
import Harness
import System.IO (hClose, hGetLine)
import System.Mem (performMajorGC)
import System.Posix.Files (createNamedPipe, ownerModes)
import System.Process (runInteractiveProcess)
import Tenon
import qualified Tenon.Ops as T

tests :: [Test]
tests =
  [ ("there are two capabilities", liftIO getNumCapabilities `equals` 2)
  , ("each thread keeps its own mode, generator and errors", separation)
  , ("threads share a scope", sharedScope)
  , ("freeing a tensor that other threads use", racingFree)
  , ("reading a gradient that other threads replace", racingGradient)
  , ("a thread that outlives its scope stays bounded", outliving)
  , ("killed threads leak nothing", killing)
  , ("the collector runs during a call", collectingMeanwhile)
  ]

-- | Starts an action in the present context, and gives a way to wait for its result.
start :: Tenon a -> Tenon (ThreadId, IO (Either SomeException a))
start action = withRunner $ \run -> do
  done <- newEmptyMVar
  thread <- forkFinally (run action) (putMVar done)
  pure (thread, takeMVar done)

together :: [Tenon a] -> Tenon [a]
together = mapM (liftIO . (either throwIO pure <=< snd)) <=< mapM start

separation :: Tenon ()
separation = do
  shared <- leaf [1, 2]
  let draws = replicateM 40 (liftIO yield >> (scalar =<< T.rand [])) :: Tenon [Float]
      seeded seed = (`withGenerator` draws) =<< newGenerator seed
  expected <- mapM seeded [1 .. 32]
  together (map seeded [1 .. 32]) `equals` expected
  void . together . flip map [1 .. 32 :: Int] $ \number ->
    (if even number then noGrad else id) . replicateM_ 100 . scoped $ do
      y <- T.sum =<< T.mul shared number
      liftIO yield
      requiresGrad y `equals` odd number
      throws ShapeError (show [number + 1]) (T.reshape y [number + 1])
      when (odd number) $ (head <$> gradients y [shared]) `near` replicate 2 (fromIntegral number)

sharedScope :: Tenon ()
sharedScope = do
  before <- collect
  scoped . void . together . replicate 8 $ replicateM_ 500 (T.ones [64])
  liveBytes `equals` before

racingFree :: Tenon ()
racingFree = replicateM_ 100 $ do
  x <- T.ones [4096]
  let use = forever ((scalar =<< T.sum x) `equals` (4096 :: Float))
  together (replicate 2 (throws FreedError "freed" use) ++ [liftIO (threadDelay 50) >> free x])

-- With 'createGraph', a pass replaces the gradient, and does not add to it in place.
racingGradient :: Tenon ()
racingGradient = do
  before <- collect
  x <- leaf [1, 2]
  let accumulate = backwardWith defaultBackward {createGraph = True} . pure =<< T.sum x
      look = grad x >>= mapM_ (\slope -> shape slope `equals` [2])
      replace = setGrad x . Just =<< T.ones [2]
  void . together $ map (replicateM_ 30000 . scoped) [accumulate, look, replace, look]
  setGrad x Nothing >> free x
  collect `equals` before

outliving :: Tenon ()
outliving = do
  before <- collect
  ended <- liftIO newEmptyMVar
  pending <- liftIO newEmptyMVar
  let work = liftIO (takeMVar ended) >> replicateM 200 (T.ones [256 * 1024] >> liveBytes)
  scoped (liftIO . putMVar pending . snd =<< start work)
  Right sizes <- liftIO (putMVar ended () >> join (takeMVar pending))
  let growth = maximum sizes - before
  check ("memory grew by " ++ show growth) (growth < 80 * 1024 * 1024)

killing :: Tenon ()
killing = do
  before <- collect
  forM_ [1 .. 200] $ \delay -> do
    (thread, wait) <- start . forever . scoped $ do
      x <- T.randn' [16, 16] (#requires_grad := True)
      (values, _) <- T.sort =<< T.cat [x, x]
      throws ShapeError "" (T.reshape x [3])
      _ <- toBytes =<< T.t values
      void . (`gradients` [x]) =<< T.sum values
    Left cause <- liftIO (threadDelay delay >> killThread thread >> wait)
    pure (show cause) `equals` "thread killed"
  collect `equals` before

-- The call reads a pipe, which is fed only after a collection that started while it was waiting.
collectingMeanwhile :: Tenon ()
collectingMeanwhile = withFolder $ \folder -> do
  let (file, pipe) = (folder ++ "/file", folder ++ "/pipe")
  save file . pure . (,) "x" =<< floats [1]
  liftIO (createNamedPipe pipe ownerModes)
  (_, wait) <- start (load pipe)
  liftIO $ do
    let feeder = "exec 3>\"$1\"; echo opened; read -r _; cat \"$0\" >&3"
    (go, said, _, _) <- runInteractiveProcess "sh" ["-c", feeder, file, pipe] Nothing Nothing
    hGetLine said >> performMajorGC >> hClose go
  Right [("x", x)] <- liftIO wait
  x `holds` [1]
