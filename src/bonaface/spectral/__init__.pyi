from .captures import CaptureReader as CaptureReader
from .captures import SpectralFace as SpectralFace
from .model import SpectralModel as SpectralModel
from .training import Training as Training
from .training import train as train
