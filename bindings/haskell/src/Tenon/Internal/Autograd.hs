-- | Reverse-mode differentiation.
module Tenon.Internal.Autograd
  ( noGrad
  , enableGrad
  , gradEnabled
  , requiresGrad
  , setRequiresGrad
  , grad
  , setGrad
  , retainGrad
  , backward
  , gradients
  , Backward (..)
  , defaultBackward
  , backwardWith
  , gradientsWith
  ) where

import Control.Exception (bracket, bracket_)
import Control.Monad (void)
import Control.Monad.IO.Class (liftIO)
import Data.Foldable (traverse_)
import Data.Maybe (catMaybes)
import Foreign hiding (void)
import Tenon.Internal.Error
import Tenon.Internal.Foreign
import Tenon.Internal.Marshal
import Tenon.Internal.Memory
import Tenon.Internal.Monad
import Tenon.Internal.Value

-- | Runs an action without recording gradients. Other threads are not affected.
noGrad :: Tenon a -> Tenon a
noGrad = locally $ \context -> context {records = False}

-- | Records gradients again, inside 'noGrad'.
enableGrad :: Tenon a -> Tenon a
enableGrad = locally $ \context -> context {records = True}

-- | Whether gradients are being recorded.
gradEnabled :: Tenon Bool
gradEnabled = Tenon (pure . records)

-- | Whether a tensor is a tracked leaf, or was computed from one.
requiresGrad :: Tensor -> Tenon Bool
requiresGrad source = liftIO $ toBool <$> withTensor source tn_tensor_requires_grad

-- | Starts or stops tracking a leaf, which must be floating or complex.
setRequiresGrad :: Tensor -> Bool -> Tenon ()
setRequiresGrad leaf wanted = liftIO . withTensor leaf $ \held ->
  withOwned (tn_requires_grad_ held (fromBool wanted)) (const (pure ()))

-- | The gradient that 'backward' has accumulated.
grad :: Tensor -> Tenon (Maybe Tensor)
grad leaf = Tenon $ \context -> withTensor leaf $ \held ->
  bracket (tnhs_grad held) tn_release (shareOptional context)

-- | Replaces the accumulated gradient, or clears it.
setGrad :: Tensor -> Maybe Tensor -> Tenon ()
setGrad leaf gradient = liftIO . withTensor leaf $ \held ->
  maybeWith withTensor gradient (void . checked . tnhs_set_grad held)

-- | Has 'backward' accumulate the gradient of a tensor that is not a leaf.
retainGrad :: Tensor -> Tenon ()
retainGrad source = liftIO . void $ withTensor source (checked . tn_tensor_retain_grad)

-- | The settings of a backward pass.
data Backward = Backward
  { outputGrads :: [Tensor]
  -- ^ One for each output. Outputs of one element need none.
  , retainGraph :: Bool
  -- ^ Keep the graph for another pass.
  , createGraph :: Bool
  -- ^ Record the pass, so that its results can be differentiated. This also keeps the graph.
  }

-- | No gradients of outputs, and the graph is freed.
defaultBackward :: Backward
defaultBackward = Backward [] False False

-- | Adds the gradient of a one-element loss to every leaf that it depends on, and frees the graph.
backward :: Tensor -> Tenon ()
backward loss = backwardWith defaultBackward [loss]

-- | The same for any outputs. After 'createGraph', a leaf and its gradient refer to each other and
-- are not freed until it is cleared; 'gradientsWith' has no such cycle.
backwardWith :: Backward -> [Tensor] -> Tenon ()
backwardWith settings outputs = making $ \_ -> differentiate settings False outputs [] nullPtr

-- | The gradient of a one-element loss with respect to each input, all of which it must depend on.
-- Nothing is accumulated, and the graph is freed.
gradients :: Tensor -> [Tensor] -> Tenon [Tensor]
gradients loss = fmap catMaybes . collect defaultBackward False [loss]

-- | The same for any outputs, with 'Nothing' for an input that they do not depend on.
gradientsWith :: Backward -> [Tensor] -> [Tensor] -> Tenon [Maybe Tensor]
gradientsWith settings = collect settings True

collect :: Backward -> Bool -> [Tensor] -> [Tensor] -> Tenon [Maybe Tensor]
collect _ _ _ [] = pure []
collect settings allowUnused outputs inputs = making $ \context ->
  withArrayLen (nullPtr <$ inputs) $ \count found ->
    bracket_
      (differentiate settings allowUnused outputs inputs found)
      (traverse_ tn_release =<< peekArray count found)
      (traverse (shareOptional context) =<< peekArray count found)

differentiate :: Backward -> Bool -> [Tensor] -> [Tensor] -> Ptr (Ptr CTensor) -> IO ()
differentiate (Backward seeds retains creates) allowUnused outputs inputs found =
  withValues (map toValue [outputs, seeds, inputs]) $ \lists ->
    void . checked $
      tnhs_differentiate
        lists
        (valueAt lists 1)
        (valueAt lists 2)
        (fromBool (retains || creates))
        (fromBool creates)
        (fromBool allowUnused)
        found
