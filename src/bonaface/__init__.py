"""Face presentation attack detection that fits your camera from genuine captures alone."""

import os

import lazy_loader

# These libraries read their switch when they are imported, so it is set before any module can import them.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
