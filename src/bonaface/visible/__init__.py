"""Ordinary cameras: enrolment, simulated recaptures, thresholds, and the decision over a clip."""

import lazy_loader

# A first verdict needs none of the stub's modules. Where they are reached through this one, they load on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
