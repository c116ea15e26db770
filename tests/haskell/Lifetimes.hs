-- | When the memory of tensors is freed.
module Lifetimes (tests) where

import Control.Monad (forM, replicateM, replicateM_)
import Data.IORef
import Harness
import Tenon
import qualified Tenon.Ops as T

tests :: [Test]
tests =
  [ ("finalisers free what is unreachable", finalisers)
  , ("free", freeing)
  , ("a scope frees all but its result", scopes)
  , ("a scope that throws", failingScopes)
  , ("tensors that leave a scope by another way", escapes)
  , ("scoped training steps take no more memory", scopedTraining)
  , ("steps without a scope stay bounded", unscopedTraining)
  ]

mebibyte :: Int
mebibyte = 1024 * 1024

block :: Tenon Tensor
block = T.ones [mebibyte `div` 4]

-- | Gives a way to ask how many bytes more than now are in use.
meter :: Tenon (Tenon Int)
meter = (\before -> subtract before <$> liveBytes) <$> collect

finalisers :: Tenon ()
finalisers = do
  growth <- meter
  held <- liftIO . newIORef =<< replicateM 8 block
  (collect >> growth) `equals` 8 * mebibyte
  liftIO (modifyIORef' held (\blocks -> pure $! head blocks))
  (collect >> growth) `equals` mebibyte
  (mapM shape =<< liftIO (readIORef held)) `equals` [[mebibyte `div` 4]]

freeing :: Tenon ()
freeing = do
  growth <- meter
  x <- block
  T.add_ x 1
  view <- T.narrow x 0 0 2
  replicateM_ 2 (free x)
  view `holds` [2, 2]
  throws FreedError "freed" (T.cat [view, x])
  throws FreedError "freed" (shape x)
  free view
  growth `equals` 0

scopes :: Tenon ()
scopes = do
  growth <- meter
  outside <- block
  (inside, same) <- scoped $ do
    [first, _] <- scoped (block >> replicateM 2 block)
    growth `equals` 3 * mebibyte
    pure (Just first, outside)
  growth `equals` 2 * mebibyte
  _ <- scoped (pure same)
  mapM_ shape (tensorsOf (inside, outside))

failingScopes :: Tenon ()
failingScopes = do
  growth <- meter
  throws ShapeError "" . scoped $ block >>= (`T.reshape` [3])
  growth `equals` 0

escapes :: Tenon ()
escapes = do
  box <- liftIO (newIORef [])
  scoped $ do
    x <- floats [1]
    kept <- keep x
    liftIO (writeIORef box [x, kept])
  [gone, kept] <- liftIO (readIORef box)
  throws FreedError "scope" (T.neg gone)
  kept `holds` [1]

-- | The bytes in use after each of some steps, which make 4 MiB of tensors each.
train :: Int -> (Tenon () -> Tenon ()) -> Tenon [Int]
train steps around = do
  w <- block
  setRequiresGrad w True
  growth <- meter
  sizes <- forM [1 .. steps] . const . (>> growth) . around $ do
    [slope] <- (`gradients` [w]) =<< T.sum =<< T.square =<< T.neg =<< T.neg w
    noGrad (T.sub_ w slope)
  sizes <$ free w

scopedTraining :: Tenon ()
scopedTraining = train 20 scoped `equals` replicate 20 0

unscopedTraining :: Tenon ()
unscopedTraining = do
  most <- maximum <$> train 100 id
  check ("memory grew by " ++ show most) (most < 80 * mebibyte)
