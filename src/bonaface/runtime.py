"""Sessions of ONNX Runtime, on the device that a user names."""

import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from cachetools import cached

from bonaface.errors import InputError
from bonaface.machine import cores, is_worker

MAX_THREADS = 4  # One small picture has no work for more.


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
    cuda = "CUDAExecutionProvider"
    if cuda in onnxruntime.get_available_providers():
        _preload_cuda()
        settings = {"device_id": number, "cudnn_conv_algo_search": "HEURISTIC", "use_tf32": 0}
        session = onnxruntime.InferenceSession(model, options, providers=[(cuda, settings)])
        if cuda in session.get_providers():  # It falls back to the CPU by itself.
            return session
    raise InputError(
        f"cannot use {device}: it needs a GPU, and onnxruntime-gpu in place of onnxruntime; use cpu"
    )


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
