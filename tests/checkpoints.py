"""Tiny random Hugging Face checkpoints of each family, with tokenizers learnt from the given lines."""

import json

import sentencepiece
import torch
import transformers as hf

SHAPE = {
    "d_model": 32, "encoder_layers": 2, "decoder_layers": 2, "encoder_attention_heads": 4,
    "decoder_attention_heads": 4, "encoder_ffn_dim": 64, "decoder_ffn_dim": 64, "scale_embedding": True,
    "max_position_embeddings": 256, "forced_eos_token_id": None, "init_std": 0.2,
}  # fmt: skip
FAIRSEQ = ["<s>", "<pad>", "</s>", "<unk>"]


def subwords(folder, lines, kind):
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines), model_prefix=str(folder / kind), model_type=kind, vocab_size=200,
        hard_vocab_limit=False, character_coverage=1.0, minloglevel=2,
    )  # fmt: skip
    learnt = sentencepiece.SentencePieceProcessor(str(folder / f"{kind}.model"))
    return str(folder / f"{kind}.model"), {
        learnt.id_to_piece(n): learnt.get_score(n) for n in range(3, len(learnt))
    }


def numbered(folder, pieces):
    (folder / "pieces.json").write_text(json.dumps({piece: n for n, piece in enumerate(pieces)}))
    return str(folder / "pieces.json")


def m2m100(folder, lines):
    path, pieces = subwords(folder, lines, "bpe")
    tokenizer = hf.M2M100Tokenizer(numbered(folder, [*FAIRSEQ, *pieces]), path)
    return tokenizer, hf.M2M100Config(vocab_size=tokenizer.vocab_size + 108, **SHAPE)


def nllb(folder, lines):
    pieces = subwords(folder, lines, "bpe")[1]
    merges = [(p[:n], p[n:]) for p in pieces for n in range(1, len(p)) if p[:n] in pieces and p[n:] in pieces]
    tokenizer = hf.NllbTokenizer({piece: n for n, piece in enumerate([*FAIRSEQ, *pieces])}, merges)
    return tokenizer, hf.M2M100Config(vocab_size=len(tokenizer) + 2, **SHAPE)


def mbart50(folder, lines):
    pieces = subwords(folder, lines, "unigram")[1]
    tokenizer = hf.MBart50Tokenizer([("<unk>", 0), ("<s>", 0), ("</s>", 0), *pieces.items()])
    return tokenizer, hf.MBartConfig(vocab_size=len(tokenizer), decoder_start_token_id=2, **SHAPE)


def marian(folder, lines):
    (source, own), (target, other) = subwords(folder, lines, "unigram"), subwords(folder, lines, "bpe")
    pieces = ["</s>", "<unk>", *(own | other), ">>deu<<", ">>fra<<", "<pad>"]
    tokenizer = hf.MarianTokenizer(
        source, target, numbered(folder, pieces), source_lang="en", target_lang="mul"
    )
    pad = len(pieces) - 1
    ids = {"pad_token_id": pad, "decoder_start_token_id": pad, "eos_token_id": 0}
    return tokenizer, hf.MarianConfig(vocab_size=len(pieces), activation_function="swish", **ids, **SHAPE)


def t5(folder, lines):
    pieces = subwords(folder, [*lines, "translate English to German: French"], "unigram")[1]
    tokenizer = hf.T5Tokenizer([("<pad>", 0), ("</s>", 0), ("<unk>", 0), *pieces.items()], extra_ids=0)
    tasks = {
        f"translation_en_to_{code}": {"prefix": f"translate English to {name}: "}
        for code, name in (("de", "German"), ("fr", "French"))
    }
    shape = {"d_model": 32, "d_kv": 8, "d_ff": 64, "num_layers": 2, "num_heads": 4}
    return tokenizer, hf.T5Config(
        vocab_size=len(tokenizer) + 3, decoder_start_token_id=0, task_specific_params=tasks, **shape
    )


def save(family, folder, lines):
    (folder / "checkpoint").mkdir()
    tokenizer, config = globals()[family](folder, lines)
    torch.manual_seed(0)
    network = hf.AutoModelForSeq2SeqLM.from_config(config).eval()
    with torch.no_grad():
        for name, weights in network.named_parameters():
            if "layers" in name or "block" in name:  # so that the output depends on the source
                weights.add_(0.3 * torch.randn_like(weights))
    for part in (tokenizer, network):
        part.save_pretrained(folder / "checkpoint")
    return tokenizer, network
