"""One-class kernel models over several views. Plain NumPy and scikit-learn, usable without the rest."""

import lazy_loader

# Lazy, because scoring needs only NumPy and importing scikit-learn would double a cold start.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
