"""From a checkpoint to a model folder. No code of the checkpoint's is run."""

import importlib.util
import shutil
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from zst import model_folder
from zst.errors import ZstError
from zst.files import write_whole
from zst.importing.naming import ANY, Hints, Naming, naming_of
from zst.model_folder import EXPORT, IMPORTED, VOCABULARY, ModelFolder
from zst.vocab.imported import SOURCE_SPM, TARGET_SPM, TOKENIZER_JSON
from zst.vocab.vocabulary import Vocabulary

_LOADERS = {
    "m2m_100": "M2M100Loader",
    "mbart": "MBartLoader",
    "marian": "MarianMTLoader",
    "t5": "T5Loader",
    "mt5": "MT5Loader",
    "umt5": "UMT5Loader",
}
_LONGEST_SOURCE = 128  # pieces; these models learnt from sentences, and drop parts of longer text


def import_model(
    name: str, output: Path, hints: Hints | None = None, int8: bool = False, overwrite: bool = False
) -> ModelFolder:
    """`name` is a folder, or a model on the Hugging Face hub. `int8` stores the weights in a quarter."""
    if not importlib.util.find_spec("transformers"):
        raise ZstError("importing needs transformers. Install it, or zst's import extra.")
    with model_folder.claim_for_kind(output, IMPORTED, overwrite):
        network, tokenizer = _load(name)
        spec = _specification(network)
        pieces = _pieces(tokenizer, len(spec.decoder.embeddings.weight))
        try:
            naming = naming_of(network.config, tokenizer, pieces, hints or Hints())
        except ZstError as error:
            raise ZstError(f"{name}: {error}") from None
        configuration = _configuration(network.config, tokenizer, pieces, naming)
        _name_pieces(spec, pieces, configuration)
        codes = sorted({*naming.sources, *naming.targets} - {ANY})
        origin = {"checkpoint": Path(name).resolve().name if Path(name).exists() else name}
        model = ModelFolder(output, IMPORTED, configuration, codes, naming.directions, [], origin)

        def write_files(folder: Path) -> None:
            write_whole(folder / VOCABULARY, Vocabulary(pieces, [], np.zeros((len(pieces), 0))).to_bytes())
            for file, own in zip(configuration["tokenizer"], _subword_files(tokenizer), strict=False):
                shutil.copyfile(own, folder / file)
            if TOKENIZER_JSON in configuration["tokenizer"]:
                write_whole(folder / TOKENIZER_JSON, tokenizer.backend_tokenizer.to_str().encode())
            spec.validate()
            spec.optimize(quantization="int8" if int8 else None)
            (folder / EXPORT).mkdir()
            spec.save(str(folder / EXPORT))

        model_folder.publish(model, write_files)
    return model


def _load(name: str) -> tuple[Any, Any]:
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        with warnings.catch_warnings(action="ignore"):
            kind = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False).model_type
            if kind not in _LOADERS:
                raise ZstError(f"{name} is a {kind} model. zst imports M2M100, NLLB, mBART, Marian and T5.")
            network, report = transformers.AutoModelForSeq2SeqLM.from_pretrained(
                name, trust_remote_code=False, weights_only=True, output_loading_info=True
            )
            tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except ZstError:
        raise
    except Exception as error:  # a damaged file raises whatever its parser raises
        cause = str(error).strip().partition("\n")[0]
        raise ZstError(f"{name} cannot be loaded as a folder or from the hub: {cause}") from None
    # transformers makes up what a checkpoint lacks.
    if missing := [key for key in report["missing_keys"] if "embed_positions" not in key]:
        raise ZstError(f"{name} lacks weights, such as {min(missing)}. Save the whole model again.")
    if Path(name).is_dir() and not any(
        Path(name, file).exists() for file in tokenizer.vocab_files_names.values()
    ):
        raise ZstError(f"{name} has no tokenizer. Save it into the same folder.")
    return network, tokenizer


def _specification(network: Any) -> Any:
    from ctranslate2.converters import transformers as converters

    if network.config.model_type == "mbart":
        network.config.normalize_before = network.config.normalize_embedding = True
    return getattr(converters, _LOADERS[network.config.model_type])().get_model_spec(
        network.requires_grad_(False)
    )


def _pieces(tokenizer: Any, size: int) -> list[str]:
    """A name for each row of the embeddings. A row without a usable one of its own is `<unused N>`."""
    pieces = [f"<unused {number}>" for number in range(size)]
    for piece, number in (tokenizer.get_vocab() | getattr(tokenizer, "lang_token_to_id", {})).items():
        if number < size and piece and set(piece).isdisjoint(" \t\n\r\0"):
            pieces[number] = piece
    return pieces


def _subword_files(tokenizer: Any) -> list[str]:
    return [tokenizer.spm_file] if hasattr(tokenizer, "spm_file") else getattr(tokenizer, "spm_files", [])


def _configuration(config: Any, tokenizer: Any, pieces: list[str], naming: Naming) -> dict[str, Any]:
    end, unknown = tokenizer.eos_token_id, tokenizer.unk_token_id
    if config.model_type == "mbart":  # mBART-25 starts from the target's tag, and mBART-50 from the end mark
        start = end if tokenizer.prefix_tokens else None
    else:  # CTranslate2 gives Marian its zero embedding, whatever the piece
        start = end if config.model_type == "marian" else config.decoder_start_token_id
    tags = {(own["prefix"] or own["before"] or [end])[-1] for own in naming.targets.values()}
    unused = {number for number, piece in enumerate(pieces) if " " in piece}
    positions = getattr(config, "max_position_embeddings", None) or 1024
    return {
        "family": config.model_type,
        "tokenizer": [SOURCE_SPM, TARGET_SPM][: len(_subword_files(tokenizer))] or [TOKENIZER_JSON],
        "outputs": config.vocab_size,
        "start": start,
        "end": end,
        "unknown": unknown,
        "controls": sorted(n for n in {*tokenizer.all_special_ids, *tags, *unused} if n < len(pieces)),
        "longest_source": min(_LONGEST_SOURCE, max((positions - 16) // 12, 1) * 4),  # so the output fits too
        "sources": naming.sources,
        "targets": naming.targets,
        "prompt": naming.prompt,
    }


def _name_pieces(spec: Any, pieces: list[str], configuration: dict[str, Any]) -> None:
    start, end, unknown = (configuration[name] for name in ("start", "end", "unknown"))
    spec.register_source_vocabulary(pieces)
    spec.register_target_vocabulary(pieces)
    spec.config.unk_token, spec.config.eos_token = pieces[unknown], pieces[end]
    spec.config.bos_token = pieces[end if start is None else start]
    spec.config.decoder_start_token = None if start is None else pieces[start]
