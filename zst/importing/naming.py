"""How each family of models is told its languages, read from the checkpoint."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from zst import languages
from zst.errors import ZstError
from zst.languages import Direction

ANY = "*"
_PROMPT = "translate {src} to {tgt}:"
_TASK = re.compile(r"translation_(\w+?)_to_(\w+)")
_TASK_PREFIX = re.compile(r"(.*?)(\w+)( to )(\w+)(\W*)")
_OWN_CODES = {"ns": "nso"}  # M2M100's for Northern Sotho


@dataclass(frozen=True)
class Hints:
    """What the user says where the checkpoint is silent."""

    src: str | None = None
    tgt: str | None = None
    prompt: str | None = None
    names: Mapping[str, str] = field(default_factory=dict)  # by language, for the prompt


@dataclass
class Naming:
    """The encoder reads target.before, source.before, the prompt, the text and source.after."""

    sources: dict[str, dict[str, Any]] = field(default_factory=dict)
    targets: dict[str, dict[str, Any]] = field(default_factory=dict)
    prompt: str = ""
    directions: list[Direction] = field(default_factory=list)  # those that it says it was trained on

    def add_source(
        self, language: str, after: Sequence[int], before: Sequence[int] = (), name: str = ""
    ) -> None:
        self.sources.setdefault(language, {"name": name, "before": list(before), "after": list(after)})

    def add_target(
        self, language: str, before: Sequence[int] = (), prefix: Sequence[int] = (), name: str = ""
    ) -> None:
        self.targets.setdefault(language, {"name": name, "before": list(before), "prefix": list(prefix)})


def naming_of(config: Any, tokenizer: Any, pieces: Sequence[str], hints: Hints) -> Naming:
    if config.model_type == "marian":
        return _marian(tokenizer, pieces, hints)
    if config.model_type in ("m2m_100", "mbart"):
        return _tagged(tokenizer, pieces)
    return _prompted(config, tokenizer, pieces, hints)


def _tagged(tokenizer: Any, pieces: Sequence[str]) -> Naming:
    """M2M100's __de__, NLLB's deu_Latn and mBART's de_DE: beside the source, and as a prefix."""
    naming = Naming()
    for language, (code, number) in _tags(
        pieces, r"__(\w+)__|([a-z]{3}_[A-Z][a-z]{3})|([a-z]{2}_[A-Z]{2})"
    ).items():
        tokenizer.src_lang = code
        naming.add_source(language, tokenizer.suffix_tokens, tokenizer.prefix_tokens)
        naming.add_target(language, prefix=[number])
    if not naming.targets:
        raise ZstError("its tokenizer has no language tags, so it is not a translation model.")
    return naming


def _marian(tokenizer: Any, pieces: Sequence[str], hints: Hints) -> Naming:
    """One target, or a tag such as >>de<< for each. The source is never named."""
    if tokenizer.separate_vocabs:
        raise ZstError("it has one vocabulary for each side, which CTranslate2 cannot convert.")
    naming = Naming()
    src, tgt = hints.src or _single(tokenizer.source_lang), hints.tgt or _single(tokenizer.target_lang)
    naming.add_source(src or ANY, [tokenizer.eos_token_id])
    for language, (_, number) in _tags(pieces, r">>(\w+)<<").items():
        naming.add_target(language, before=[number])
    if not naming.targets:
        if not tgt:
            raise ZstError("it does not say which language it writes. Pass -t.")
        naming.add_target(tgt)
    naming.directions = [Direction(src, target) for target in naming.targets] if src else []
    return naming


def _prompted(config: Any, tokenizer: Any, pieces: Sequence[str], hints: Hints) -> Naming:
    """T5's prompts in words, or MADLAD's tags such as <2de>."""
    naming, end = Naming(), [tokenizer.eos_token_id]
    if not hints.prompt and (tags := _tags(pieces, r"<2(\w+)>")):
        naming.add_source(ANY, end)
        for language, (code, _) in tags.items():
            naming.add_target(language, before=tokenizer.encode(f"<2{code}>", add_special_tokens=False))
        return naming
    names: dict[str, str] = {}
    prompt = _PROMPT
    for task, settings in (getattr(config, "task_specific_params", None) or {}).items():
        codes, words = _TASK.fullmatch(task), _TASK_PREFIX.fullmatch(settings.get("prefix", ""))
        if codes and words and (src := languages.parse(codes[1])) and (tgt := languages.parse(codes[2])):
            names |= {src: words[2], tgt: words[4]}
            prompt = f"{words[1]}{{src}}{words[3]}{{tgt}}{words[5]}"
            naming.directions.append(Direction(src, tgt))
    naming.prompt = hints.prompt or prompt
    for language, name in (names | dict(hints.names)).items():
        naming.add_source(language, end, name=name)
        naming.add_target(language, name=name)
    if not naming.targets:
        raise ZstError("it lists no translation task. Name its languages, as in --name de=German.")
    return naming


def _tags(pieces: Sequence[str], pattern: str) -> dict[str, tuple[str, int]]:
    """Each language's own code and id, from the pieces that match."""
    found: dict[str, tuple[str, int]] = {}
    for number, match in enumerate(map(re.compile(pattern).fullmatch, pieces)):
        if match:
            code = match[match.lastindex or 0]
            if language := languages.parse(_OWN_CODES.get(code, code)):
                found.setdefault(language, (code, number))
    return found


def _single(code: str | None) -> str | None:
    """The language that `code` names. A group, such as fr+es, mul or gem, names none."""
    language = languages.parse(code or "")
    return language if language and not languages.is_group(language) else None
