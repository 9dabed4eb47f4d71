from .baselines import SVDD as SVDD
from .baselines import GaussianProcess as GaussianProcess
from .baselines import KernelPCA as KernelPCA
from .estimator import FisherNullSpace as FisherNullSpace
from .gaussian import Expansion as Expansion
from .gaussian import FusedKernel as FusedKernel
