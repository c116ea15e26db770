-- | The C functions, under their own names. Those whose work can be long are imported @safe@, so
-- that other threads and the collector go on meanwhile. None of them opens a scope or sets the
-- thread's gradient mode, so it does not matter which system thread makes a call.
module Tenon.Internal.Foreign where

import Foreign
import Foreign.C

data CDict
data CError
data CGenerator
data CHandle
data COperator
data CTensor
data CValue

-- | A function whose last argument is where it stores an error.
type Fallible a = Ptr (Ptr CError) -> IO a

-- * The shim

foreign import ccall unsafe tnhs_handle_new :: Ptr CTensor -> IO (Ptr CHandle)
foreign import ccall unsafe tnhs_handle_tensor :: Ptr CHandle -> IO (Ptr CTensor)
foreign import ccall safe tnhs_handles_clear :: Ptr (Ptr CHandle) -> Int64 -> IO ()
foreign import ccall "&" tnhs_handle_finalize :: FinalizerPtr CHandle
foreign import ccall unsafe tnhs_held_bytes :: IO Int64
foreign import ccall safe tnhs_call
  :: Ptr COperator -> Ptr CValue -> Ptr CString -> Int32 -> CBool -> Ptr CGenerator
  -> Ptr CValue -> IO (Ptr CError)
foreign import ccall unsafe tnhs_value_release :: Ptr CValue -> IO ()
foreign import ccall safe tnhs_copy_of :: Ptr () -> CInt -> Ptr Int64 -> Int32 -> IO (Ptr CTensor)
foreign import ccall safe tnhs_grad :: Ptr CTensor -> IO (Ptr CTensor)
foreign import ccall safe tnhs_set_grad :: Ptr CTensor -> Ptr CTensor -> Fallible CInt
foreign import ccall safe tnhs_differentiate
  :: Ptr CValue -> Ptr CValue -> Ptr CValue -> CBool -> CBool -> CBool
  -> Ptr (Ptr CTensor) -> Fallible CInt
foreign import ccall safe memcpy :: Ptr () -> Ptr () -> CSize -> IO (Ptr ())

-- * Errors

foreign import ccall unsafe tn_error_status :: Ptr CError -> IO CInt
foreign import ccall unsafe tn_error_message :: Ptr CError -> IO CString
foreign import ccall unsafe tn_error_release :: Ptr CError -> IO ()

-- * Tensors

foreign import ccall unsafe tn_release :: Ptr CTensor -> IO ()
foreign import ccall unsafe tn_tensor_error :: Ptr CTensor -> IO (Ptr CError)
foreign import ccall unsafe tn_tensor_dtype :: Ptr CTensor -> IO CInt
foreign import ccall unsafe tn_tensor_rank :: Ptr CTensor -> IO Int32
foreign import ccall unsafe tn_tensor_size :: Ptr CTensor -> Int64 -> IO Int64
foreign import ccall unsafe tn_tensor_numel :: Ptr CTensor -> IO Int64
foreign import ccall unsafe tn_tensor_name :: Ptr CTensor -> Int64 -> IO CString
foreign import ccall unsafe tn_tensor_device :: Ptr CTensor -> IO CString
foreign import ccall unsafe tn_tensor_layout :: Ptr CTensor -> IO CString
foreign import ccall unsafe tn_tensor_is_contiguous :: Ptr CTensor -> IO CBool
foreign import ccall unsafe tn_tensor_data :: Ptr CTensor -> IO (Ptr ())
foreign import ccall safe tn_tensor_format :: Ptr CTensor -> CString -> CSize -> IO CSize
foreign import ccall unsafe tn_axis_of :: CString -> Ptr Int64 -> Fallible CInt
foreign import ccall unsafe tn_dtype_size :: CInt -> CSize

-- * Operators

foreign import ccall unsafe tn_op_find :: CString -> IO (Ptr COperator)
foreign import ccall safe tn_op_suggest :: CString -> IO CString
foreign import ccall safe tn_define :: CString -> Fallible (Ptr COperator)

-- * Gradients

foreign import ccall unsafe tn_requires_grad_ :: Ptr CTensor -> CBool -> IO (Ptr CTensor)
foreign import ccall unsafe tn_tensor_requires_grad :: Ptr CTensor -> IO CBool
foreign import ccall unsafe tn_tensor_retain_grad :: Ptr CTensor -> Fallible CInt

-- * Files

foreign import ccall unsafe tn_dict_new :: Fallible (Ptr CDict)
foreign import ccall safe tn_dict_free :: Ptr CDict -> IO ()
foreign import ccall unsafe tn_dict_count :: Ptr CDict -> IO Int64
foreign import ccall unsafe tn_dict_name :: Ptr CDict -> Int64 -> IO CString
foreign import ccall unsafe tn_dict_at :: Ptr CDict -> Int64 -> IO (Ptr CTensor)
foreign import ccall unsafe tn_dict_set :: Ptr CDict -> CString -> Ptr CTensor -> Fallible CInt
foreign import ccall unsafe tn_dict_metadata_count :: Ptr CDict -> IO Int64
foreign import ccall unsafe tn_dict_metadata_key :: Ptr CDict -> Int64 -> IO CString
foreign import ccall unsafe tn_dict_metadata :: Ptr CDict -> CString -> IO CString
foreign import ccall unsafe tn_dict_set_metadata :: Ptr CDict -> CString -> CString -> Fallible CInt
foreign import ccall safe tn_load :: CString -> Fallible (Ptr CDict)
foreign import ccall safe tn_save :: Ptr CDict -> CString -> Fallible CInt

-- * The process

foreign import ccall unsafe tn_generator_new :: Word64 -> IO (Ptr CGenerator)
foreign import ccall "&" tn_generator_free :: FinalizerPtr CGenerator
foreign import ccall unsafe tn_manual_seed :: Word64 -> IO ()
foreign import ccall safe tn_get_num_threads :: IO Int32
foreign import ccall safe tn_set_num_threads :: Int32 -> IO ()
foreign import ccall unsafe tn_live_bytes :: IO Int64
foreign import ccall unsafe tn_version :: IO CString
