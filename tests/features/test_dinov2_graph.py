"""The ONNX graph against timm's implementation of the same weights."""

from typing import get_args

import numpy as np
import pytest

from bonaface.features import dinov2_graph
from bonaface.features.specs import Tokens
from bonaface.recipes.presets import DEFAULT
from bonaface.runtime import open_session
from bonaface.visible.demo import attack_frame, genuine_frame
from bonaface.weights import files
from bonaface.weights.catalogue import DINOV2_SMALL

SIZE, BLOCKS = 70, (4, 6, 9, 12)
CROPS = np.stack([genuine_frame(0)[100:380:4, 180:460:4], attack_frame(0)[100:380:4, 180:460:4]])
PUBLISHED_NAMES = {
    "norm1": "norm1",
    "attn.proj": "attention.output.dense",
    "norm2": "norm2",
    "mlp.fc1": "mlp.fc1",
    "mlp.fc2": "mlp.fc2",
}


def timm_module(timm, torch):
    from safetensors.torch import load_file

    published = load_file(files.fetch(DINOV2_SMALL))
    module = timm.create_model("vit_small_patch14_dinov2", img_size=SIZE, num_classes=0)
    tensors = {
        "cls_token": published["embeddings.cls_token"],
        "pos_embed": timm.layers.resample_abs_pos_embed(
            published["embeddings.position_embeddings"], module.patch_embed.grid_size, antialias=False
        ),
    }
    layers = {"patch_embed.proj": ["embeddings.patch_embeddings.projection"], "norm": ["layernorm"]}
    for number in range(len(module.blocks)):
        ours, theirs = f"blocks.{number}", f"encoder.layer.{number}"
        layers |= {f"{ours}.{new}": [f"{theirs}.{old}"] for new, old in PUBLISHED_NAMES.items()}
        layers[f"{ours}.attn.qkv"] = [f"{theirs}.attention.attention.{x}" for x in ("query", "key", "value")]
        tensors |= {f"{ours}.ls{n}.gamma": published[f"{theirs}.layer_scale{n}.lambda1"] for n in (1, 2)}
    for layer, parts in layers.items():
        for kind in ("weight", "bias"):
            tensors[f"{layer}.{kind}"] = torch.cat([published[f"{part}.{kind}"] for part in parts])
    module.load_state_dict(tensors)
    return module.eval()


@pytest.fixture(scope="module")
def expected():
    """Tokens of shape (crops, blocks, tokens, width). An inner block's are normalised without gains."""
    torch, timm = pytest.importorskip("torch"), pytest.importorskip("timm")
    module, outputs = timm_module(timm, torch), []
    for block in BLOCKS[:-1]:
        module.blocks[block - 1].register_forward_hook(
            lambda _, __, x: outputs.append(torch.nn.functional.layer_norm(x, x.shape[-1:], eps=1e-6))
        )
    mean, deviation = (torch.tensor(module.pretrained_cfg[key]) for key in ("mean", "std"))
    with torch.inference_mode():
        last = module.forward_features(((torch.tensor(CROPS) / 255 - mean) / deviation).permute(0, 3, 1, 2))
    return torch.stack([*outputs, last], dim=1).numpy()


def pooled(tokens):
    """The class token, then the mean of all 5x5 patches, that of the outer ring, and their deviation."""
    patches, ring = tokens[..., 1:, :], np.pad(np.zeros((3, 3), bool), 1, constant_values=True).ravel()
    means = [patches.mean(axis=-2), patches[..., ring, :].mean(axis=-2)]
    return np.stack([tokens[..., 0, :], *means, patches.std(axis=-2)], axis=-2)


def session_of(blocks, precision):
    return open_session(
        dinov2_graph.build(files.fetch(DINOV2_SMALL), SIZE, blocks, precision), "cpu", threads=1
    )


@pytest.mark.parametrize(("precision", "least"), [("float32", 0.99999), ("float16", 0.999), ("int8", 0.9)])
def test_the_graph_pools_timms_tokens_at_every_block(expected, precision, least):
    session, expected = session_of(BLOCKS, precision), pooled(expected)
    found = np.stack([np.concatenate(session.run(None, {"pixels": crop[None]})) for crop in CROPS])
    assert (found.shape, found.dtype) == (expected.shape, np.float32)
    lengths = np.linalg.norm(found, axis=-1) * np.linalg.norm(expected, axis=-1)
    assert (np.vecdot(found, expected) / lengths).min() > least


def test_the_graph_for_a_gpu_gives_a_batch_the_features_of_its_crops():
    session = session_of((2,), "float16")
    alone = np.concatenate([session.run(None, {"pixels": crop[None]})[0] for crop in CROPS])
    assert session.run(None, {"pixels": CROPS})[0] == pytest.approx(alone, abs=1e-4)


def test_eight_bit_rounding_leaves_each_of_the_defaults_features_nearest_to_its_own_picture(expected):
    """A cosine says little of inner blocks, where all pictures are alike.

    A feature that moves by less than half of its distance from another picture's cannot be taken for that one.
    """
    session, expected = session_of(BLOCKS, "int8"), pooled(expected)
    found = np.stack([np.concatenate(session.run(None, {"pixels": crop[None]})) for crop in CROPS])
    shares = np.linalg.norm(found - expected, axis=-1) / np.linalg.norm(expected[0] - expected[1], axis=-1)
    poolings = get_args(Tokens.__value__)
    worst = {
        view.name: shares[:, BLOCKS.index(view.block), poolings.index(view.tokens)].max()
        for view in DEFAULT.features.views
    }
    assert max(worst.values()) < 1 / 2, worst
