"""The tokenizer and the counts of a model folder."""

from zst.errors import ZstError
from zst.model_folder import IMPORTED, TRANSFORMER, VOCABULARY, ModelFolder
from zst.vocab.imported import ImportedTokenizer
from zst.vocab.tokenizer import Subwords, Tokenizer
from zst.vocab.vocabulary import Vocabulary, read_vocabulary


def open_vocabulary(model: ModelFolder) -> tuple[Subwords, Vocabulary]:
    if model.kind not in (TRANSFORMER, IMPORTED):
        raise ZstError(f"{model.path} holds a {model.kind} model, which has no masks. Use a neural model.")
    own = read_vocabulary(model.path / VOCABULARY)
    return ImportedTokenizer(model, own.pieces) if model.kind == IMPORTED else Tokenizer(own.pieces), own
