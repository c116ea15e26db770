{-# LANGUAGE MagicHash #-}

-- | Calling and defining operators.
module Tenon.Internal.Call (invoke, call, define) where

import Control.Exception
import Control.Monad (void, when)
import Control.Monad.IO.Class (liftIO)
import Foreign hiding (void)
import Foreign.C (CString)
import GHC.Exts (Addr#, Ptr (..))
import Tenon.Internal.Error
import Tenon.Internal.Foreign
import Tenon.Internal.Marshal
import Tenon.Internal.Memory
import Tenon.Internal.Monad
import Tenon.Internal.Value

-- | Calls any operator by its name in the table, with positional and keyword arguments that are
-- checked at run time.
--
-- > y <- call "mxnet::Activation" [toValue x] [("act_type", toValue "relu")] :: Tenon Tensor
call :: Result r => String -> [Value] -> [(String, Value)] -> Tenon r
call name positional keywords =
  making $ \context -> withText name $ \text -> callNamed context text positional keywords

-- | The same for a name that is a literal, as in the generated modules.
invoke :: Result r => Addr# -> [Value] -> [(String, Value)] -> Tenon r
invoke name positional keywords =
  making $ \context -> callNamed context (Ptr name) positional keywords
{-# NOINLINE invoke #-}

callNamed :: Result r => Context -> CString -> [Value] -> [(String, Value)] -> IO r
callNamed context name positional keywords = do
  operator <- findOperator name
  withValues arguments $ \values -> withLabels $ \labels ->
    maybeWith (\(Generator held) -> withForeignPtr held) (generator context) $ \source ->
      allocaBytes valueSize $ \result -> mask_ $ do
        let count = fromIntegral (length arguments)
            mode = fromBool (records context)
        throwOwned =<< tnhs_call operator values labels count mode source result
        maybe (readResult name =<< peekValue context result) pure regardless
          `finally` tnhs_value_release result
  where
    arguments = positional ++ map snd keywords
    withLabels use
      | null keywords = use nullPtr
      | otherwise = withMany (withText . fst) keywords $ \names ->
          withArray ((nullPtr <$ positional) ++ names) use

findOperator :: CString -> IO (Ptr COperator)
findOperator name = do
  operator <- tn_op_find name
  when (operator == nullPtr) $ do
    typed <- peekText name
    meant <- maybePeek peekText =<< tn_op_suggest name
    throwIO . ArgumentError $
      "there is no operator '" ++ take 200 typed ++ "'"
        ++ foldMap (\close -> "; did you mean '" ++ close ++ "'?") meant
  pure operator

readResult :: Result r => CString -> Value -> IO r
readResult name given = maybe refuse pure (fromValue given)
  where
    refuse = do
      operator <- peekText name
      throwIO . ArgumentError $
        operator ++ ": the result is " ++ describe given ++ ", which the type asked for cannot hold"

-- | Compiles text in the language of the table. From then on, 'call' knows its operators on every
-- thread. A mistake throws 'DefinitionError' and defines nothing.
--
-- > define "op swish(x: Tensor, beta: float = 1) -> Tensor = x * sigmoid(beta * x)"
define :: String -> Tenon ()
define text = liftIO . void $ withText text (checked . tn_define)
