"""Words and punctuation, in a form that can be joined again.

A space at either end of a token, where no text can have one, glues it to its neighbour there. So the model
learns the spacing of its training text along with the words.
"""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain

import regex

GLUE = " "
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_LETTERS = rf"[[\p{{L}}\p{{M}}\p{{N}}\u200c\u200d]--{_UNSPACED}]+"
_TOKEN = regex.compile(
    rf"({_LETTERS}(?:(?:-|(?<=\d)[.,:](?=\d)){_LETTERS})*)|({_UNSPACED}\p{{M}}*)|(\X)", regex.VERSION1
)
_SENTENCE_ENDS = {".", "!", "?"}


def tokenize(text: str) -> list[str]:
    return list(chain.from_iterable(map(_split, text.split())))


def detokenize(tokens: Sequence[str]) -> str:
    text = "\n".join(tokens).replace(f"{GLUE}\n", "").replace(f"\n{GLUE}", "")
    return text.replace(GLUE, "").replace("\n", " ")


def key_of(token: str) -> str:
    """The form under which a token is aligned and looked up."""
    return token.strip(GLUE).lower()


@lru_cache(maxsize=1 << 18)
def _split(chunk: str) -> tuple[str, ...]:
    found, tokens = _TOKEN.findall(chunk), []
    for number, (word, letter, mark) in enumerate(found):
        before, after = number > 0, number + 1 < len(found) and not found[number + 1][2]
        tokens.append(word or (GLUE + letter + GLUE if letter else GLUE * before + mark + GLUE * after))
    return tuple(tokens)


class Casing:
    """A sentence's first word is learnt as it is written inside sentences."""

    def __init__(self, sentences: Sequence[Sequence[str]]) -> None:
        inside = Counter(
            word
            for words in sentences
            for before, word in zip(words, words[1:], strict=False)
            if before.strip(GLUE) not in _SENTENCE_ENDS
        )
        firsts = Counter(words[0] for words in sentences if words)
        self._usual = {
            word: _lowered(word) for word in firsts if inside[_lowered(word)] >= max(inside[word], 1)
        }
        self.capitals = sum(n * (word[0].isupper() - word[0].islower()) for word, n in firsts.items()) > 0

    def neutral(self, words: Sequence[str]) -> list[str]:
        return [self._usual.get(word, word) for word in words[:1]] + list(words[1:])


def capitalised(tokens: Sequence[str]) -> list[str]:
    """With a capital for each sentence. A dot after a number or a short word, as in "ca. 3", may end none."""
    tokens, opening = list(tokens), True
    for number, token in enumerate(tokens):
        if opening and token.islower():
            tokens[number] = token[0].upper() + token[1:]
        before = tokens[max(number - 1, 0)]
        ends = token.strip(GLUE) in _SENTENCE_ENDS and (
            token.strip(GLUE) != "." or (len(before) > 3 and before.isalpha())
        )
        opening = (ends and not token.endswith(GLUE)) or (opening and not any(map(str.isalnum, token)))
    return tokens


def _lowered(word: str) -> str:
    return word[0].lower() + word[1:]
