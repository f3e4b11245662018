"""Features of RGB images: colour histograms, or what a pretrained network has learnt."""

from collections.abc import Callable, Sequence
from itertools import product
from pathlib import Path
from typing import TypeAlias

import numpy as np
from PIL.Image import Image

from fewfit.arrays import Array
from fewfit.extras import require

HISTOGRAM = "histogram"
PRETRAINED = "facebook/dinov2-small"

# From images to an array of shape (n_images, n_features).
Featurizer: TypeAlias = Callable[[Sequence[Image]], Array]


def featurizer_name(name: str | None) -> str:
    """The spelling of a featurizer that a model file records: "histogram", the default network, or a full path.

    The name may come from someone else's model file, so it can never make fewfit download another network.
    """
    if name is None or name == HISTOGRAM:
        return HISTOGRAM
    if name in ("dinov2", PRETRAINED):
        return PRETRAINED
    folder = Path(name).expanduser()
    if not (folder / "config.json").is_file():
        raise ValueError(f"{name}: a featurizer is 'histogram', 'dinov2' or a model's folder, with its config.json")
    return str(folder.resolve())


def load_featurizer(name: str | None) -> Featurizer:
    name = featurizer_name(name)
    return colour_histograms if name == HISTOGRAM else _pretrained(name)


def feature_names(name: str | None, n_features: int) -> list[str]:
    if featurizer_name(name) != HISTOGRAM:
        return [f"embedding_{index}" for index in range(n_features)]
    cells = [f"rgb_{red}_{green}_{blue}" for red, green, blue in product(range(8), repeat=3)]
    return cells + [f"{channel}_{level}" for channel, level in product(["red", "green", "blue"], range(32))]


def colour_histograms(images: Sequence[Image]) -> Array:
    """(n_images, 608): the 8 x 8 x 8 cells of the colour cube, then 32 levels each of red, green and blue.

    Each value is the square root of a share of the pixels, so that one large patch of colour does not drown the rest.
    The three channels together weigh as much as the cube.
    """
    rows = []
    for image in images:
        coarse = np.asarray(image) >> 5
        cells = (coarse[..., 0].astype(np.uint16) << 6) | (coarse[..., 1] << 3) | coarse[..., 2]
        levels = np.reshape(image.histogram(), (96, 8)).sum(axis=1)
        rows.append(np.concatenate([np.bincount(cells.ravel(), minlength=512), levels / 3]) / cells.size)
    return np.asarray(np.sqrt(rows))


def _pretrained(name: str) -> Featurizer:
    torch = require("torch", "embeddings")
    transformers = require("transformers", "embeddings")
    # Weights in safetensors and no code from the folder: loading a network runs nothing of its author's.
    prepare = transformers.AutoImageProcessor.from_pretrained(name, trust_remote_code=False)
    network, loaded = transformers.AutoModel.from_pretrained(
        name, trust_remote_code=False, use_safetensors=True, output_loading_info=True
    )
    # A classifier's checkpoint may lack the pooling layer, which would then be filled with random weights.
    pooler_is_trained = not any("pooler" in key for key in loaded["missing_keys"])
    encode = getattr(network, "vision_model", network).float()

    def embed(images: Sequence[Image]) -> Array:
        with torch.inference_mode():
            output = encode(pixel_values=prepare(images=list(images), return_tensors="pt")["pixel_values"])
        pooled = output.get("pooler_output") if pooler_is_trained else None
        summary = output.last_hidden_state[:, 0] if pooled is None else pooled.flatten(1)
        # An embedding's length says little of what the picture shows.
        return np.asarray(torch.nn.functional.normalize(summary), dtype=np.float64)

    return embed
