"""Language codes: many spellings, one name for each language and each variant of it."""

from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from zst.errors import ZstError

# ISO 639-3 gives these to small languages, but as a column or an extension they are titles and file types.
_NOT_LANGUAGES = {"src", "tgt", "trg", "ref", "hyp", "txt", "tsv", "csv", "tok", "bpe", "out", "dev", "und"}
# Bokmål is what `no` means in corpora and to the detectors.
_SAME_LANGUAGE = {"nb": "no"}
_GROUPS = [
    "aav",
    "afa",
    "alv",
    "art",
    "bat",
    "ber",
    "bnt",
    "cau",
    "ccs",
    "cel",
    "cpf",
    "cpp",
    "cus",
    "dra",
    "euq",
    "fiu",
    "gem",
    "gmq",
    "gmw",
    "grk",
    "iir",
    "inc",
    "ine",
    "ira",
    "itc",
    "map",
    "mkh",
    "mul",
    "nic",
    "phi",
    "poz",
    "pqe",
    "pqw",
    "roa",
    "sal",
    "sem",
    "sit",
    "sla",
    "taw",
    "trk",
    "tut",
    "urj",
    "zhx",
    "zle",
    "zls",
    "zlw",
]  # those of OPUS-MT
_UNSPACED = {"zh", "ja", "yue", "wuu", "th", "lo", "km", "my", "bo", "dz"}


class Direction(NamedTuple):
    """Canonical codes. `src` is empty where the source language was not given."""

    src: str
    tgt: str

    def __str__(self) -> str:
        return f"{self.src or '*'}-{self.tgt}"

    def reversed(self) -> "Direction":
        return Direction(self.tgt, self.src)


@lru_cache(maxsize=4096)
def parse(code: str) -> str | None:
    """The canonical spelling of a code, or None if it is not one.

    A script or region that the language has by default is dropped: `deu_Latn` and `de-DE` give `de`,
    `zho_Hans` gives `zh`, and both `zh_TW` and `zh-Hant` give `zh-TW`.
    """
    import langcodes

    code = code.replace("\ufeff", "").strip()
    if code.lower() in _NOT_LANGUAGES or not code.isascii() or not langcodes.tag_is_valid(code):
        return None
    given = langcodes.Language.get(code)
    given = given if given.language == "tw" else given.prefer_macrolanguage()  # NLLB has both Twi and Akan
    if not given.language or len(given.language) > 3:
        return None
    territory = None if given.territory == "XX" else given.territory  # mBART writes en_XX
    if not given.script and not territory:
        return given.language
    full = langcodes.Language.make(given.language, script=given.script, territory=territory).maximize()
    for script, region in ((None, None), (None, full.territory), (full.script, None)):
        short = langcodes.Language.make(given.language, script=script, territory=region)
        if short.maximize() == full:
            return str(short)
    return str(full)


def canonical(code: str) -> str:
    """As `parse`, but a string that is no language code is an error."""
    if (language := parse(code)) is None:
        raise ZstError(f"{code[:40]!r} is not a language code. Use one such as de, deu_Latn or pt-BR.")
    return language


def base(language: str) -> str:
    """A canonical code without its variant: `zh` for `zh-TW`."""
    bare = language.partition("-")[0]
    return _SAME_LANGUAGE.get(bare, bare)


def is_group(language: str) -> bool:
    """Whether the code is one of ISO 639-5's for families, or stands for several languages."""
    return language in _GROUPS


def unspaced(language: str) -> bool:
    """Whether it is written without spaces between words."""
    return base(language) in _UNSPACED


def closest(language: str, known: Collection[str]) -> str | None:
    """The one of `known` that serves `language`: itself, else its plain form, else its only variant."""
    variants = [other for other in known if base(other) == base(language)]
    for candidate in (language, base(language)):
        if candidate in variants:
            return candidate
    return variants[0] if len(variants) == 1 else None


def choose(language: str, known: Collection[str], owner: str) -> str:
    """As `closest`, but a language that `owner` lacks is an error."""
    if (found := closest(language, known)) is None:
        raise ZstError(f"{owner} has no language {language}. It has {', '.join(sorted(known))}.")
    return found
