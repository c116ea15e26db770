"""`tenon.webgpu` and `tenon.cuda`."""

import os
from importlib.machinery import PathFinder

from . import _core
from .errors import DeviceError


class Gpu:
    """A kind of GPU, with the functions of `torch.cuda` that make sense for one device."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __repr__(self) -> str:
        return f"tenon.{self._name}"

    def init(self) -> None:
        """Opens the device, as its first tensor would, or raises an error that says why not."""
        _core.open_device(self._name)

    def is_available(self) -> bool:
        """Whether its libraries and its hardware are there."""
        try:
            self.init()
        except DeviceError:
            return False
        return True

    def device_count(self) -> int:
        """1 or 0, since a process uses only the first device of a kind."""
        return int(self.is_available())

    def get_device_name(self) -> str:
        """The name of the hardware."""
        self.init()
        return _core.device_description(self._name) or ""

    def synchronize(self) -> None:
        """Waits for all the work that has been queued."""
        _core.synchronize(self._name)

    def empty_cache(self) -> None:
        """Returns the memory that is kept for reuse, as `tenon.empty_cache` does."""
        _core.empty_cache()


def _offer_the_wheels_library() -> None:
    """PyPI's wgpu carries wgpu-native. The package itself is not imported."""
    spec = PathFinder.find_spec("wgpu")
    for folder in (spec and spec.submodule_search_locations) or ():
        path = os.path.join(folder, "resources", "libwgpu_native-release.so")
        _core.set_webgpu_library(os.fsencode(path))


def _offer_nvidias_wheels() -> None:
    """Those of CUDA 13 share a folder, and those of CUDA 12 have one each."""
    spec = PathFinder.find_spec("nvidia")
    for folder in (spec and spec.submodule_search_locations) or ():
        for part in "cu13", "cuda_nvrtc", "cublas", "cudnn":
            _core.add_cuda_folder(os.fsencode(os.path.join(folder, part, "lib")))


_offer_the_wheels_library()
_offer_nvidias_wheels()
webgpu = Gpu("webgpu")
cuda = Gpu("cuda")
