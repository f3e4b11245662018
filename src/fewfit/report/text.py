"""Names and numbers as people read them."""

import math


def inert(text: str) -> str:
    """Spell out the characters that a terminal or a plot would obey instead of showing."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def number(value: float, precision: float | None = None) -> str:
    """`value` to three significant digits, or to as many decimals as three digits of `precision` take."""
    scale = abs(precision or value)
    if not (math.isfinite(value) and 1e-5 <= scale < 1e9):
        return f"{value:.3g}"
    return f"{value:z,.{max(0, 2 - math.floor(math.log10(scale)))}f}"


def percent(share: float) -> str:
    return f"{share:.1%}".replace(".0%", "%")


def counted(count: int, noun: str) -> str:
    """A count with its noun, plural where it must be."""
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("s") else "s")
