"""Reading a folder of images as a table of their features."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image, ImageOps, UnidentifiedImageError

from fewfit.features.images import feature_names, featurizer_name, load_featurizer
from fewfit.io.formats.readers import IMAGES, files_in
from fewfit.io.options import Options
from fewfit.io.table import Table, listed, text_array
from fewfit.progress import track

# Larger images are shrunk by a whole factor, to a shorter side of at least this many pixels.
_SHORT_SIDE = 256
_BATCH = 32


def is_image_folder(path: str | Path) -> bool:
    """Whether `path` is an image, or a folder with an image anywhere inside it."""
    return any(file.suffix.lower() in IMAGES.suffixes for file in files_in(Path(path)))


def read_image_files(path: Path, options: Options) -> Table:
    return read_images(path, options.featurizer)


def read_images(path: str | Path, featurizer: str | None = None) -> Table:
    """Turn an image, or every image inside a folder, into a row of features.

    Parameters
    ----------
    path : str or Path
        Where images lie in several subfolders, each subfolder is a class.
    featurizer : str, optional
        "histogram" (the default), "dinov2", or the folder of a pretrained model. See `featurizer_name`.

    Returns
    -------
    Table
        Ids are paths within the folder. Subfolders give the column "class"; where they are nested, they give
        "folder 1", "folder 2" and so on, since any level may be the class.
    """
    root = Path(path)
    found = list(files_in(root))
    files = [file for file in found if file.suffix.lower() in IMAGES.suffixes]
    if not files:
        raise ValueError(f"{root}: there are no images here")
    name = featurizer_name(featurizer)
    featurize = load_featurizer(name)
    with ThreadPoolExecutor(4) as pool:
        starts = track(range(0, len(files), _BATCH), "Reading images")
        X = np.concatenate([featurize(list(pool.map(open_rgb, files[start : start + _BATCH]))) for start in starts])

    places = [file.relative_to(root if root.is_dir() else root.parent) for file in files]
    others = [file.name for file in found if file.suffix.lower() not in IMAGES.suffixes]
    return Table(
        X=X,
        ids=text_array(place.as_posix() for place in places),
        features=text_array(feature_names(name, X.shape[1])),
        columns=_folder_columns(places),
        source=str(path),
        id_column="file",
        notes=(f"images, with features from {name}", *([f"not images: {listed(others)}"] if others else [])),
    )


def open_rgb(file: Path) -> Image.Image:
    """The first frame of an image as a viewer shows it: upright, in 8-bit RGB, and on white where it is transparent."""
    try:
        with Image.open(file) as stored:
            stored.draft("RGB", (_SHORT_SIDE, _SHORT_SIDE))
            image = _eight_bit(ImageOps.exif_transpose(stored))
            if image.has_transparency_data:
                image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
            return image.convert("RGB").reduce(max(min(image.size) // _SHORT_SIDE, 1))
    except UnidentifiedImageError as error:
        raise ValueError(f"{file}: it is damaged, or in a format that must first be converted to PNG") from error
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise ValueError(f"{file}: this image cannot be read ({error})") from error


def _eight_bit(image: Image.Image) -> Image.Image:
    """Scale deep grey images down by their full range. Pillow's own conversion clips them to white."""
    if image.mode != "F" and not image.mode.startswith("I"):
        return image
    white = 1 if image.mode == "F" else 65535
    values = np.asarray(image)
    if not 0 <= values.min() <= values.max() <= white:
        raise ValueError(f"its values run from {values.min()} to {values.max()}, outside 0 to {white}")
    return Image.fromarray(np.rint(values * (255 / white)).astype(np.uint8))


def _folder_columns(places: list[Path]) -> pd.DataFrame:
    """A column for each level of subfolders that tells images apart."""
    levels = pd.DataFrame([dict(enumerate(place.parts[:-1])) for place in places], dtype=object)
    levels = levels.loc[:, levels.nunique(dropna=False) > 1]
    names = ["class"] if levels.shape[1] == 1 else [f"folder {level + 1}" for level in levels.columns]
    return levels.set_axis(names, axis=1)
