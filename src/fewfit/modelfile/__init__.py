"""The model file: its archive, its schema, a migration from each released format, and its export."""

from pathlib import Path

MANIFEST = "model.json"
ZIP_SIGNATURE, ZIP_HEADER_BYTES = b"PK\x03\x04", 30


def is_model_file(path: Path) -> bool:
    """Whether the file is named or starts as a model file does. Unlike reading it, this needs no predictor."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(ZIP_HEADER_BYTES + len(MANIFEST))
    return path.suffix.lower() == ".fewfit" or (start.startswith(ZIP_SIGNATURE) and start.endswith(MANIFEST.encode()))
