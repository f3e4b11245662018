"""The units in which a lab writes amounts."""

import re

from fewfit.io.table import plain

_PREFIXES = {"k": 1e3, "": 1, "d": 0.1, "c": 0.01, "m": 1e-3, "u": 1e-6, "mc": 1e-6, "n": 1e-9, "p": 1e-12}
_SHARES = {"%": 1e-2, "‰": 1e-3, "ppm": 1e-6, "ppb": 1e-9}
_TERM = re.compile(rf"(100)?({'|'.join(_PREFIXES)})(mol|g|l|m)")
_POWER = re.compile(r"[-−–^]? ?\d|sq|cub")


def unit_key(unit: str) -> str:
    """A unit without the differences that typing brings."""
    return plain(unit).replace(" ", "").replace("μ", "u")


def conversion(unit: str, wanted: str) -> float | None:
    """What turns an amount in `unit` into one in `wanted`; None unless they differ only in their powers of ten."""
    (size, kind), (wanted_size, wanted_kind) = _measure(unit), _measure(wanted)
    return size / wanted_size if kind == wanted_kind or unit_key(unit) == unit_key(wanted) else None


def _measure(unit: str) -> tuple[float, list[tuple[str, int]]]:
    """A unit's size, and each base unit in it with its power. A word that follows one has the power 0.

    Nothing cancels, and a percent is one of mass: HbA1c in mmol/mol is not ten times that in percent. Only the first
    word and those after a slash have a power that is known.
    """
    # In small letters, a megagram or a megalitre would pass for a thousandth.
    spoken = plain(re.sub(r"\bMg|^M[Ll]", r"mega\g<0>", unit)).replace("μ", "u").strip("()").replace("100 ", "100")
    size, kind = 1.0, []
    for number, part in enumerate(re.split(r"/| per ", spoken)):
        (term, _, rest), power = part.strip().partition(" "), -1 if number else 1
        if term in _SHARES:
            size *= _SHARES[term] ** power
            kind += [("g", power), ("g", -power)]
        elif (match := _TERM.fullmatch(term)) and not _POWER.match(rest):
            size *= (int(match[1] or 1) * _PREFIXES[match[2]]) ** power
            kind.append((match[3], power))
        else:
            kind.append((term, power))
        kind += [(word, 0) for word in rest.split()]
    return size, kind
