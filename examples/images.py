"""Tell indoor scenes from outdoor ones by their colours. The pictures are drawn here; use folders of your own."""

import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

import fewfit

TOP_AND_BOTTOM = {"indoor": [[200, 185, 160], [130, 95, 60]], "outdoor": [[140, 180, 220], [85, 130, 65]]}
rng = np.random.default_rng(0)


def draw_scenes(folder, count):
    for name, colours in TOP_AND_BOTTOM.items():
        (folder / name).mkdir(parents=True)
        for index in range(count):
            bands = np.repeat(colours, 16, axis=0)[:, None] * rng.uniform(0.8, 1.2)
            pixels = rng.normal(bands, 25, (32, 32, 3)).clip(0, 255).astype(np.uint8)
            Image.fromarray(pixels).save(folder / name / f"{index}.png")
    return folder


with tempfile.TemporaryDirectory() as scratch:
    known = fewfit.read_table(draw_scenes(Path(scratch, "known"), 2))
    new = fewfit.read_table(draw_scenes(Path(scratch, "new"), 20))

classifier = fewfit.FewShotClassifier().fit(known.X, known["class"])
print(f"{classifier.score(new.X, new['class']):.0%} of {len(new.ids)} new pictures are named correctly")
