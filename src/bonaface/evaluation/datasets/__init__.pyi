from .annotations import Annotations as Annotations
from .dataset import Dataset as Dataset
from .recognition import open_dataset as open_dataset
