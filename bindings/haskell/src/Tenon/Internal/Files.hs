-- | Tensors in files.
module Tenon.Internal.Files (load, save, loadWithMetadata, saveWithMetadata) where

import Control.Exception (bracket, throwIO)
import Control.Monad (forM, forM_, void)
import Control.Monad.IO.Class (liftIO)
import Data.List (group, sort)
import Foreign.C (CString)
import GHC.IO.Encoding (getFileSystemEncoding)
import Tenon.Internal.Error
import Tenon.Internal.Foreign
import Tenon.Internal.Memory
import Tenon.Internal.Monad

-- | Every tensor of a safetensors, .npy, .npz, .params or PyTorch file, in the file's order.
load :: FilePath -> Tenon [(String, Tensor)]
load = fmap fst . loadWithMetadata

-- | The same, with the file's metadata.
loadWithMetadata :: FilePath -> Tenon ([(String, Tensor)], [(String, String)])
loadWithMetadata path = making $ \context -> withPath path $ \file ->
  bracket (checked (tn_load file)) tn_dict_free $ \dict -> do
    count <- tn_dict_count dict
    tensors <- forM [0 .. count - 1] $ \at ->
      (,) <$> (peekText =<< tn_dict_name dict at) <*> (share context =<< tn_dict_at dict at)
    keys <- tn_dict_metadata_count dict
    metadata <- forM [0 .. keys - 1] $ \at -> do
      key <- tn_dict_metadata_key dict at
      (,) <$> peekText key <*> (peekText =<< tn_dict_metadata dict key)
    pure (tensors, metadata)

-- | Writes .npy, .npz or .params if the path ends so, and otherwise safetensors. The file appears
-- whole or not at all.
save :: FilePath -> [(String, Tensor)] -> Tenon ()
save path tensors = saveWithMetadata path tensors []

-- | The same, with metadata.
saveWithMetadata :: FilePath -> [(String, Tensor)] -> [(String, String)] -> Tenon ()
saveWithMetadata path tensors metadata = liftIO $ do
  mapM_ refuseRepeats [map fst tensors, map fst metadata]
  bracket (checked tn_dict_new) tn_dict_free $ \dict -> do
    forM_ tensors $ \(name, source) ->
      withText name $ \key -> withTensor source (checked . tn_dict_set dict key)
    forM_ metadata $ \(name, text) ->
      withText name $ \key -> withText text (checked . tn_dict_set_metadata dict key)
    void $ withPath path (checked . tn_save dict)
  where
    refuseRepeats names = forM_ [name | name : _ : _ <- group (sort names)] $ \name ->
      throwIO (ValueError ("save: the name '" ++ name ++ "' is given twice"))

withPath :: FilePath -> (CString -> IO a) -> IO a
withPath path use = do
  encoding <- getFileSystemEncoding
  withEncoded encoding path use
