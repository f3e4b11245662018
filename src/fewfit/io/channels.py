"""Choosing one of the quantities that a file holds for the same scan."""

import re
from collections.abc import Sequence

from fewfit.io.table import QUANTITY, Table, listed, plain

# Best first: what was worked out from the detector's signals or the reads, then those themselves.
_RESULTS = {
    "absorbance": r"absorb[ae]n\w*|absorption|abs|extin[ck]tion|optical density|od|log ?1 [rt]|log reflect\w*",
    "Kubelka-Munk or ATR": r"atr|kubelka(?: munk)?|km",
    "Raman": r"raman",
    "transmittance": r"transmi\w+|trans|tr|t",
    "reflectance": r"r[eé]fle[ckx]\w*|refl|r|tgt ref",
    "a corrected signal": r"(?:(?:dark|background|baseline|blank) )?(?:corrected|subtracted)|emissi\w+|fluorescence",
    "a result": r"processed|result",
    "radiance": r"irrad\w*|irr|rad|radiance",
    "TPM": r"tpm|per million",
    "FPKM": r"[fr]pkm",
    "LFQ": r"(?:max)?lfq",
}
_SIGNAL = (
    r"sample|target|tgt|scope|signal|intensity|counts?|(?:num)?reads|area|raw|single (?:channel|beam)|spectrum|dn|mean"
)
# What the sample's signal is compared with, and what is said of its precision.
_BASELINE = (
    r"(?:dark|r[eé]f[eé]ren\w+|(?<!tgt )ref|white|wr|background|bkg|bg|blank|baseline)(?! (?:sub|corr))"
    r"|err(?:ors?)?|sigma|esd|dy|sd|std? ?dev|uncertainty|p ?val(?:ue)?"
)
_FILLER = r"data|values?|norm|est|expected|avg|spectral|peak|detection|%"
QUANTITIES = [*_RESULTS, "a raw signal", "a reference"]
SIGNAL, BASELINE = len(_RESULTS), len(_RESULTS) + 1
_PATTERNS = [*_RESULTS.values(), _SIGNAL, _BASELINE]
# These are slow to compile, and most tables never need them.
_RANKS = [rf"\b(?:{pattern})\b" for pattern in _PATTERNS]
# One word of a quantity's name. A lone T or R is likelier a sample's mark, and so is a blank, or "sample 2".
_WORD = rf"(?:% ?[tr]|(?![tr] |blank (?!sub|corr)|sample \d)(?:{'|'.join(_PATTERNS)}|{_FILLER})) "
_AT_END, _AT_START = rf"(?<!\S)(?:{_WORD})+$", rf"(?:{_WORD})+"
_BRACKETS = re.compile(r"[(（].*?[)）]|\[.*?\]")
_LONGEST_NAME = 200
# How the note of `choose_channel` starts.
_CHOSEN = re.compile(r"\bchannel ['\"]")


def _words(name: str) -> list[re.Match[str]]:
    return list(re.finditer(r"[^\W\d_]+|\d+|%", name[:_LONGEST_NAME]))


def channel_rank(name: str) -> int | None:
    """How fit for a model the quantity in a name is, from 0 up to BASELINE; None where it names no quantity."""
    spoken = " ".join(word[0] for word in _words(name)).lower()
    if re.search(_RANKS[BASELINE], spoken):
        return BASELINE
    return next((rank for rank, pattern in enumerate(_RANKS) if re.search(pattern, spoken)), None)


def split_channel(heading: str) -> tuple[str, str]:
    """The quantity at either end of a heading, and the rest: "leaf 2 Abs (AU)" gives "Abs" and "leaf 2".

    Either may be empty. What is in brackets counts only if it names a quantity too, as in "Radiance (Ref.)".
    """
    bare = _BRACKETS.sub(" ", heading[:_LONGEST_NAME])
    text = heading if channel_rank(" ".join(_BRACKETS.findall(heading[:_LONGEST_NAME]))) is not None else bare
    words = _words(text)
    spoken = "".join(f"{word[0].lower()} " for word in words)
    for match in filter(None, (re.search(_AT_END, spoken), re.match(_AT_START, spoken))):
        first, last = spoken.count(" ", 0, match.start()), spoken.count(" ", 0, match.end()) - 1
        start, stop = words[first].start(), words[last].end()
        if channel_rank(text[start:stop]) is not None:
            rest = re.sub(r"^[\W_]+|[\W_]+$", "", text[:start] + text[stop:])
            return (text[start:stop].rstrip(" .%"), rest) if rest or text is bare else (heading, "")
    return "", heading


def choose_channel(names: Sequence[str], wanted: str | None, source: str) -> tuple[str, str]:
    """The quantity or block to read, and a note that says so. Names may repeat: read every block of the one returned.

    It is the one that `wanted` names, wholly or in part. Otherwise it is the most processed: absorbance, then
    transmittance, reflectance and other results, then the sample's own signal. A tie is an error.
    """
    distinct = list(dict.fromkeys(names))
    if wanted is not None:
        found = [name for name in distinct if plain(name) == plain(wanted)]
        found = found or [name for name in distinct if plain(wanted) in plain(name)]
        found = found or [name for name in distinct if (plain(name), "") == split_channel(plain(wanted))]
        if not found:
            raise ValueError(f"{source}: no channel is named {wanted!r}; there are {listed(distinct, 12)}")
    else:
        # A name that says nothing is likelier a sample's than a dark or a reference is.
        ranks = [BASELINE - 0.5 if (rank := channel_rank(name)) is None else rank for name in distinct]
        found = [name for name, rank in zip(distinct, ranks, strict=True) if rank == min(ranks)]
    if len(found) > 1:
        raise ValueError(f"{source}: {listed(found, 12)} could each be the quantity to read; choose one with --channel")
    others = [name for name in distinct if name != found[0]]
    return found[0], f"channel {found[0]!r}" + (f", not {listed(others)}; --channel chooses" if others else "")


def require_channel(table: Table, wanted: str) -> None:
    """Refuse a table for which no reader chose a channel, unless it says that it holds the `wanted` one."""
    if any(_CHOSEN.search(note) for note in table.notes):
        return
    if QUANTITY not in table.columns:
        raise ValueError(f"{table.source}: it names no channels, so {wanted!r} cannot be chosen; leave out --channel")
    choose_channel(list(map(str, table.columns[QUANTITY].unique())), wanted, table.source)
