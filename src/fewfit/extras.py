"""Importing the libraries that only an optional extra installs."""

from importlib import import_module
from typing import Any


def require(module: str, extra: str) -> Any:
    """Import `module`, or say how to install the extra that brings it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"this needs {module}, from fewfit's '{extra}' extra. In the fewfit folder, run: pip install \".[{extra}]\""
        ) from error
