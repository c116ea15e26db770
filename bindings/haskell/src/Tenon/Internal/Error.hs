-- | The library's errors as exceptions, and the text that crosses to it.
module Tenon.Internal.Error
  ( TenonError (..)
  , errorMessage
  , readError
  , throwOwned
  , checked
  , withText
  , withEncoded
  , peekText
  ) where

import Control.Exception
import Control.Monad (unless, when)
import Data.Char (isAscii)
import Foreign
import Foreign.C (CString, withCAString)
import qualified GHC.Foreign as Encoded
import GHC.IO.Encoding.Failure (CodingFailureMode (RoundtripFailure))
import GHC.IO.Encoding.UTF8 (mkUTF8)
import System.IO (TextEncoding)
import Tenon.Internal.Foreign

-- | Every failure of the library. The message names the operator, the argument, what was expected
-- and what came.
data TenonError
  = -- | A missing, unknown or wrongly typed argument.
    ArgumentError String
  | -- | An argument of the right type, with a value that is not allowed.
    ValueError String
  | -- | Sizes or axis names that do not fit.
    ShapeError String
  | -- | A dtype that the operator does not take.
    DTypeError String
  | -- | An axis or index out of range.
    IndexError String
  | -- | Integer division by zero.
    ArithmeticError String
  | -- | A gradient that cannot be recorded or computed.
    AutogradError String
  | -- | An unknown device, or tensors on different ones.
    DeviceError String
  | -- | Memory has run out.
    MemoryError String
  | -- | A mistake in the text of an operator.
    DefinitionError String
  | -- | A matrix that cannot be factorised.
    MatrixError String
  | -- | A file that cannot be read or written, or is not what it should be.
    FileError String
  | -- | The use of a tensor after @free@, or after the end of its scope.
    FreedError String
  | -- | Any other failure, such as one in an extension's own code.
    OtherError String
  deriving (Eq, Show)

instance Exception TenonError where
  displayException = errorMessage

-- | The text of an error.
errorMessage :: TenonError -> String
errorMessage failure = case failure of
  ArgumentError text -> text
  ValueError text -> text
  ShapeError text -> text
  DTypeError text -> text
  IndexError text -> text
  ArithmeticError text -> text
  AutogradError text -> text
  DeviceError text -> text
  MemoryError text -> text
  DefinitionError text -> text
  MatrixError text -> text
  FileError text -> text
  FreedError text -> text
  OtherError text -> text

-- | A copy of a borrowed error.
readError :: Ptr CError -> IO TenonError
readError failure = ofStatus <$> tn_error_status failure <*> (peekText =<< tn_error_message failure)
  where
    ofStatus status = case status of
      1 -> ArgumentError
      2 -> ValueError
      3 -> ShapeError
      4 -> DTypeError
      5 -> IndexError
      6 -> ArithmeticError
      7 -> AutogradError
      8 -> DeviceError
      9 -> MemoryError
      10 -> DefinitionError
      11 -> MatrixError
      12 -> FileError
      _ -> OtherError

-- | Releases and throws an error, unless it is null. Exceptions must be masked.
throwOwned :: Ptr CError -> IO ()
throwOwned failure =
  unless (failure == nullPtr) $ throwIO =<< readError failure `finally` tn_error_release failure

-- | Throws the error that a function stores.
checked :: Fallible a -> IO a
checked function = with nullPtr $ \slot -> mask_ $ function slot <* (throwOwned =<< peek slot)

-- The library speaks UTF-8 whatever the locale. Other bytes, as in a path, survive the trip.
encoding :: TextEncoding
encoding = mkUTF8 RoundtripFailure

withText :: String -> (CString -> IO a) -> IO a
withText text
  | all (\c -> c > '\0' && isAscii c) text = withCAString text -- Several times as fast.
  | otherwise = withEncoded encoding text

withEncoded :: TextEncoding -> String -> (CString -> IO a) -> IO a
withEncoded chosen text use = do
  when ('\0' `elem` text) . throwIO . ValueError $
    "a string must not hold a NUL character, got " ++ show (take 64 text)
  Encoded.withCString chosen text use

peekText :: CString -> IO String
peekText = Encoded.peekCString encoding
