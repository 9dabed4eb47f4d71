"""Loading what every face needs on another core, while this one imports the rest of the library.

Most of a command that judges one picture is spent here, so the order of the imports matters.
"""

import gc
import importlib.machinery
import importlib.util
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def head_start(device: str) -> Iterator[None]:
    """Around imports. They make no garbage, so the collector waits, and afterwards leaves their objects alone."""
    from concurrent.futures import ThreadPoolExecutor

    gc.disable()
    thread = ThreadPoolExecutor(1)
    try:
        _begin_loading(thread.submit, device)
        yield
    finally:
        thread.shutdown(wait=False)
        gc.freeze()
        gc.enable()


def _begin_loading(meanwhile: Callable[..., object], device: str) -> None:
    """The store's recipe is not known yet, so the networks are the default's, and none is downloaded.

    The other thread's errors are dropped. If that network is needed after all, loading it fails again and is reported.
    """
    import ctypes

    import onnxruntime  # noqa: F401 (it holds the GIL, so the other thread would gain nothing by it)

    from bonaface.weights import catalogue, files

    if opencv := _bare_opencv():
        meanwhile(ctypes.CDLL(None).dlopen, os.fsencode(str(opencv.origin)), os.RTLD_NOW)
    from bonaface.features.encoders import load_network
    from bonaface.recipes.presets import PAIR

    for network in (classifier.encoder for classifier in PAIR):
        meanwhile(
            lambda one: files.find(catalogue.PAIR[one.model]) and load_network(one, device, ()), network
        )
    if opencv:
        sys.modules["cv2"] = importlib.util.module_from_spec(opencv)
    from bonaface.faces.detectors import load_detector

    meanwhile(lambda: load_detector("yunet" if files.find(catalogue.YUNET) else "haar"))


def _bare_opencv() -> importlib.machinery.ModuleSpec | None:
    """Its extension module, which has all that a verdict needs. The package around it imports sixty folders of stubs.

    On other systems than Linux, the package may have to say where the libraries are.
    """
    if sys.platform != "linux" or "cv2" in sys.modules or not (package := importlib.util.find_spec("cv2")):
        return None
    return importlib.machinery.PathFinder.find_spec("cv2", package.submodule_search_locations or [])
