"""The error rates of ISO/IEC 30107-3, thresholds and confidence intervals, on plain arrays.

A score rises with liveness, and a presentation is accepted when its score is at least the threshold.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
