-- | The types in the generated signatures. It exports no function, whose name an operator may have.
module Tenon.Internal.Signatures (module Types) where

import Data.Complex as Types (Complex)
import Tenon.Internal.DType as Types (DType)
import Tenon.Internal.Keywords as Types (Keywords, Optional, Required)
import Tenon.Internal.Monad as Types (Generator, Tenon, Tensor)
import Tenon.Internal.Number as Types (Number)
import Tenon.Internal.Takes as Types (None, OneOf, Takes)
import Tenon.Internal.Value as Types (Value)
import Prelude as Types (Bool, Double, Int, Maybe, String)
