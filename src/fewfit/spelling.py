"""Comparing names as people type them."""

from unicodedata import normalize


def plain(name: str) -> str:
    """A name without the differences that typing brings."""
    return " ".join(normalize("NFKC", name).split()).casefold()


def spelling(cell: object) -> str:
    """A class, a category or a column's name, `plain` and with 2.0 as 2."""
    text = plain(str(cell))
    try:
        return f"{float(text):.15g}"
    except ValueError:
        return text
