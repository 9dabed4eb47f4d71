"""Sessions of ONNX Runtime, on the device that a user names."""

import threading
from collections.abc import Callable
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from cachetools import cached

from bonaface.errors import InputError
from bonaface.machine import cores, is_worker

MAX_THREADS = 4  # One small picture has no work for more.
CUDA = "CUDAExecutionProvider"


def parse_device(device: str) -> tuple[str, int]:
    """`cpu` or `cuda`, and which one."""
    kind, _, number = device.strip().lower().partition(":")
    if kind not in ("cpu", "cuda") or not (number or "0").isdecimal():
        raise InputError(f"there is no device {device!r}; use cpu, cuda or cuda:N")
    return kind, int(number or 0)


def open_session(
    model: bytes, device: str, threads: int, *, optimise: bool = True, save_as: Path | None = None
) -> Any:
    """`save_as` is given the optimised graph, which a later session need not `optimise`."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # It may have been imported before bonaface could set its switch.
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = threads
    # Idle threads would otherwise spin, on the cores that the detector and other requests need.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    if not optimise:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    if save_as is not None:
        options.optimized_model_filepath = str(save_as)
    kind, number = parse_device(device)
    if kind == "cpu":
        return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    if fault := gpu_build_fault():
        raise InputError(f"cannot use {device}: {fault}")
    _preload_cuda()
    settings = {"device_id": number, "cudnn_conv_algo_search": "HEURISTIC", "use_tf32": 0}
    session = onnxruntime.InferenceSession(model, options, providers=[(CUDA, settings)])
    if CUDA not in session.get_providers():  # It falls back to the CPU by itself.
        raise InputError(
            f"cannot use {device}: ONNX Runtime finds no such GPU, or no CUDA and cuDNN; use cpu"
        )
    return session


def gpu_build_fault() -> str | None:
    """Why the ONNX Runtime that is installed can use no GPU. Its two packages write the same files."""
    import onnxruntime

    if CUDA in onnxruntime.get_available_providers():
        return None
    if any(metadata.distributions(name="onnxruntime-gpu")):
        return (
            "a later install of onnxruntime has overwritten onnxruntime-gpu; "
            "run `pip install --force-reinstall --no-deps onnxruntime-gpu`"
        )
    return 'onnxruntime-gpu is not installed; with an NVIDIA GPU, run `pip install "onnxruntime-gpu[cuda,cudnn]"`'


@cache
def _preload_cuda() -> None:
    import onnxruntime

    onnxruntime.preload_dlls()  # CUDA's and cuDNN's, wherever pip has put them.


def shared_or_alone(model: Callable[[], bytes], device: str) -> Callable[..., list[Any]]:
    """A session's `run`. Cores share one run badly, so they do so only when they have nothing else to do."""
    most = min(cores(), MAX_THREADS) if parse_device(device)[0] == "cpu" else 1
    session = cached({}, condition=threading.Condition())(
        lambda threads: open_session(model(), device, threads)
    )
    session(most)
    return lambda *arguments: session(1 if is_worker() else most).run(*arguments)
