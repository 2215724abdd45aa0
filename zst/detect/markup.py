"""The parts of a text that are in no language: URLs, addresses, tags, placeholders and titles."""

import re
import string
import unicodedata
from collections.abc import Callable

# Each repeat is bounded or anchored, so that a long line takes linear time.
_MARKUP = re.compile(
    rb"""
    (?<![\w.+-]) (?: (?:[a-z]{2,8}://|www\.) [!-~]+ | [\w.+-]{1,64} @ [\w-]{1,64} \. [\w.-]+ )
    | </?[a-z][\w:-]{0,30}
      (?: \s{1,8} [\w:-]{1,30} = (?: "[^"]{0,500}" | '[^']{0,500}' | [^\s<>]{1,500} ) ){0,20} \s?/?>
    | &\#?\w{2,8};
    | (?<!\d) % (?: (?:\d+\$|\(\w{1,40}\))? [-+0]?\d{0,3}(?:\.\d+)? l{0,2}[sdifux] \b
                  | (?-i:[A-Z][A-Z_\d]{2,40}) %? )
    | \$? \{{1,2} \s?[\w.:]{1,40}\s? \}{1,2}
    | \$ (?: \(\w{1,40}\) | [a-z_]\w{0,40} )
    | \\[nrt]
    """,
    re.VERBOSE | re.IGNORECASE,
)
_SIGNS = re.compile(rb"[<&%{$\\@:wW](?:(?<![:wW])|(?<=:)//|(?<=[wW])[wW][wW]\.)")  # all markup has one
_ADDRESS = (string.ascii_letters + string.digits + "_.+-").encode()
# The small words of an English title stand between its capitals: Lord of the Rings.
_TITLE = re.compile(
    rb"(\b[A-Z][\w'.:]{0,30})(?: (?:of|the|and|an?|in|on|at|to|for|with|from|by|is)){1,3}(?= [A-Z])"
)


def without_titles(text: bytes) -> bytes:
    return _TITLE.sub(rb"\1", text)


def blanked(text: bytes) -> bytes:
    """With spaces in place of its markup, so that every other byte stays where it was."""
    return _replaced(text, lambda size: b" " * size)


def tidied(text: bytes) -> bytes:
    """Without markup, and with accents composed."""
    text = _replaced(text, lambda _: b" ")
    return text if text.isascii() else unicodedata.normalize("NFC", text.decode()).encode()


def _replaced(text: bytes, filling: Callable[[int], bytes]) -> bytes:
    """As `_MARKUP.sub`, but far quicker, since it tries only where there is a sign."""
    parts: list[bytes] = []
    done = 0
    for sign in _SIGNS.finditer(text):
        start = sign.start()
        if text[start] in b"@:":
            before = text[max(start - 64, 0) : start]
            start -= len(before) - len(before.rstrip(_ADDRESS))
        if start >= done and (match := _MARKUP.match(text, start)):
            parts += text[done:start], filling(match.end() - start)
            done = match.end()
    return b"".join([*parts, text[done:]])
