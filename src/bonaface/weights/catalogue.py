"""The published model files that presets use."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Weights:
    """One file on the Hugging Face Hub. `name` is what it is called in a models folder."""

    name: str
    repository: str
    revision: str
    sha256: str
    licence: str
    filename: str = "model.safetensors"


DINOV2_SMALL = Weights(
    name="dinov2-small.safetensors",
    repository="facebook/dinov2-small",
    revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
    sha256="ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    licence="Apache-2.0",
)
YUNET = Weights(
    name="face_detection_yunet_2023mar.onnx",
    repository="opencv/face_detection_yunet",
    revision="3cc26e7f1014a5ee5d74a42acee58bafc9d0a310",
    sha256="8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
    licence="MIT",
    filename="face_detection_yunet_2023mar.onnx",
)
VGG16 = Weights(
    name="vgg16.tv_in1k.safetensors",
    repository="timm/vgg16.tv_in1k",
    revision="b8d8aa2dd860af9233c8c67385a8097fd6c35d3f",
    sha256="57b026918159a6bf9faf8405c3a551903768e7138989d9c6224a14227203fad8",
    licence="BSD-3-Clause",
)
RESNET50 = Weights(
    name="resnet50.tv_in1k.safetensors",
    repository="timm/resnet50.tv_in1k",
    revision="78f3ecfdb38e06d9b8397f662e7ab8fee96026fa",
    sha256="5d061a3c593d795bfe682d9b152bafbcf550579873492def3515b46db1189888",
    licence="BSD-3-Clause",
)
INCEPTION_V3 = Weights(
    name="inception_v3.tv_in1k.safetensors",
    repository="timm/inception_v3.tv_in1k",
    revision="393d84cc85c467d8fbc0dc81a65c04e87a32572c",
    sha256="9c452c63a67fd03a38a78c401ba12d4be0e926df63c93403de3a29f6df20fefb",
    licence="BSD-3-Clause",
)

CATALOGUE = (DINOV2_SMALL, YUNET, VGG16, RESNET50, INCEPTION_V3)
