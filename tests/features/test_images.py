import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

from fewfit import FewShotClassifier
from fewfit.features.images import colour_histograms, feature_names, featurizer_name, load_featurizer


def test_histograms_match_numpy(rng):
    pixels = rng.integers(0, 256, (30, 20, 3), dtype=np.uint8)
    cube = np.histogramdd(pixels.reshape(-1, 3), bins=8, range=[(0, 256)] * 3)[0]
    levels = [np.histogram(pixels[..., channel], bins=32, range=(0, 256))[0] / 3 for channel in range(3)]
    assert_allclose(colour_histograms([Image.fromarray(pixels)])[0] ** 2, np.concatenate([cube.ravel(), *levels]) / 600)


def test_each_feature_is_named_after_its_colour():
    row = colour_histograms([Image.new("RGB", (2, 2), (255, 100, 0))])[0]
    assert list(np.array(feature_names(None, 608))[row > 0]) == ["rgb_7_3_0", "red_31", "green_12", "blue_0"]


def scene(rng, above, below):
    """Two bands of colour under uneven light, with an object of any colour in front."""
    horizon = rng.integers(10, 22)
    pixels = np.where(np.arange(32)[:, None, None] < horizon, above, below) * np.ones((32, 32, 3))
    pixels[18:30, 4:16] = rng.uniform(0, 255, 3)
    pixels = pixels * rng.uniform(0.85, 1.15) + rng.normal(0, 20, pixels.shape)
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def test_histograms_tell_indoors_from_outdoors_after_three_examples_of_each(rng):
    palettes = {"indoor": ([200, 185, 160], [130, 95, 60]), "outdoor": ([140, 180, 220], [85, 130, 65])}
    y = np.tile(list(palettes), 30)
    X = colour_histograms([scene(rng, *palettes[label]) for label in y])
    assert FewShotClassifier().fit(X[:6], y[:6]).score(X[6:], y[6:]) > 0.95


def test_a_featurizer_is_a_known_name_or_a_local_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "config.json").write_text("{}")
    names = [featurizer_name(name) for name in [None, "dinov2", "."]]
    assert names == ["histogram", "facebook/dinov2-small", str(tmp_path.resolve())]
    assert [featurizer_name(name) for name in names] == names
    with pytest.raises(ValueError, match="a featurizer is"):
        featurizer_name("someone/else")


@pytest.mark.parametrize("architecture", ["Dinov2Model", "ViTForImageClassification"])
def test_a_saved_network_gives_the_same_features_at_every_load_and_batch_size(tmp_path, rng, architecture):
    transformers = pytest.importorskip("transformers")
    network = getattr(transformers, architecture)
    small = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "image_size": 32, "patch_size": 16}
    network(network.config_class(**small)).save_pretrained(tmp_path)
    (tmp_path / "preprocessor_config.json").write_text('{"image_processor_type": "ViTImageProcessor", "size": 32}')
    images = [Image.fromarray(rng.integers(0, 256, (side, 40, 3), dtype=np.uint8)) for side in (3, 50)]
    X = load_featurizer(str(tmp_path))(images)
    assert_allclose(np.linalg.norm(X, axis=1), [1, 1], rtol=1e-6)
    assert_allclose(load_featurizer(str(tmp_path))(images[1:]), X[1:], atol=1e-5)
    assert not np.allclose(X[0], X[1], atol=1e-5)
