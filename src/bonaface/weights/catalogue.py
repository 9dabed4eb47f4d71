"""The published model files that presets use. docs/security.md has their licences."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Weights:
    """One file on the Hugging Face Hub. `name` is what it is called in a models folder.

    `earlier` are the name and hash of each other export of the same weights that serves as well.
    """

    name: str
    repository: str
    revision: str
    sha256: str
    filename: str = "model.safetensors"
    earlier: tuple[tuple[str, str], ...] = ()


DINOV2_SMALL = Weights(
    name="dinov2-small.safetensors",
    repository="facebook/dinov2-small",
    revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
    sha256="ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
)
YUNET = Weights(
    name="face_detection_yunet_2023mar.onnx",
    repository="opencv/face_detection_yunet",
    revision="3cc26e7f1014a5ee5d74a42acee58bafc9d0a310",
    sha256="8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
    filename="face_detection_yunet_2023mar.onnx",
)
MINIFASNET_V2 = Weights(
    name="minifasnet_v2.onnx",
    repository="yakhyo/uniface-weights",
    revision="bfcc7d48ea8412d55de406cecf96b65b3ca720b2",
    sha256="b32929adc2d9c34b9486f8c4c7bc97c1b69bc0ea9befefc380e4faae4e463907",
    filename="minifasnet_v2.onnx",
    earlier=(("MiniFASNetV2.onnx", "4eed38f0bde33c9b805942a5f25e42ce1161e2bda545254be622be957727794e"),),
)
MINIFASNET_V1SE = replace(
    MINIFASNET_V2,
    name="minifasnet_v1se.onnx",
    sha256="ebab7f90c7833fbccd46d3a555410e78d969db5438e169b6524be444862b3676",
    filename="minifasnet_v1se.onnx",
    earlier=(("MiniFASNetV1SE.onnx", "d819a69bac6b9ade2a0f4d9b60b618e1260f7bf3ba1fddff6c5d82131cb1083f"),),
)
SFACE = Weights(
    name="face_recognition_sface_2021dec.onnx",
    repository="opencv/face_recognition_sface",
    revision="main",
    sha256="0ba9fbfa01b5270c96627c4ef784da859931e02f04419c829e83484087c34e79",
    filename="face_recognition_sface_2021dec.onnx",
)
VGG16 = Weights(
    name="vgg16.tv_in1k.safetensors",
    repository="timm/vgg16.tv_in1k",
    revision="b8d8aa2dd860af9233c8c67385a8097fd6c35d3f",
    sha256="57b026918159a6bf9faf8405c3a551903768e7138989d9c6224a14227203fad8",
)
RESNET50 = Weights(
    name="resnet50.tv_in1k.safetensors",
    repository="timm/resnet50.tv_in1k",
    revision="78f3ecfdb38e06d9b8397f662e7ab8fee96026fa",
    sha256="5d061a3c593d795bfe682d9b152bafbcf550579873492def3515b46db1189888",
)
INCEPTION_V3 = Weights(
    name="inception_v3.tv_in1k.safetensors",
    repository="timm/inception_v3.tv_in1k",
    revision="393d84cc85c467d8fbc0dc81a65c04e87a32572c",
    sha256="9c452c63a67fd03a38a78c401ba12d4be0e926df63c93403de3a29f6df20fefb",
)

PAIR = {"v2": MINIFASNET_V2, "v1se": MINIFASNET_V1SE}
OPTIONAL = (YUNET, *PAIR.values())
"""The default preset uses these if it can have them."""

CATALOGUE = (DINOV2_SMALL, *OPTIONAL, VGG16, RESNET50, INCEPTION_V3)
