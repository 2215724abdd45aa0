"""Write a trained model in CTranslate2's format. It needs numpy only, not torch."""

from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from zst.errors import ZstError
from zst.neural.positions import position_table
from zst.neural.settings import Architecture

# CTranslate2 cannot leave a residual out. Scaled by this, a branch drowns it to float32's precision.
_DROWN = 2.0**20


def export(shape: Architecture, weights_path: Path, folder: Path) -> None:
    """Pieces are named by their ids there, so that no spelling can trouble a vocabulary map."""
    from ctranslate2.specs import TransformerSpec

    try:
        weights = safetensors.numpy.load_file(weights_path)
    except safetensors.SafetensorError as error:
        raise ZstError(f"{weights_path} is damaged ({error}). Copy the model folder again.") from None
    pre_norm = shape.norm == "pre"
    spec = TransformerSpec.from_config(
        (shape.encoder_layers, shape.decoder_layers), shape.heads, pre_norm=pre_norm
    )

    def linear(target: Any, name: str, scale: float = 1.0) -> None:
        target.weight, target.bias = (
            weights[f"{name}.{part}"] * np.float32(scale) for part in ("weight", "bias")
        )

    def norm(target: Any, name: str) -> None:
        target.gamma, target.beta = weights[f"{name}.weight"], weights[f"{name}.bias"]

    def sublayer(target: Any, name: str, linears: list[Any], inputs: list[str], scale: float) -> None:
        norm(target.layer_norm, f"{name}.norm")
        for part, own in zip(linears, inputs, strict=False):
            linear(part, f"{name}.{own}")
        linear(linears[-1], f"{name}.out", scale)

    for side, stack in (("encoder", spec.encoder), ("decoder", spec.decoder)):
        stack.position_encodings.encodings = position_table(shape.width)
        if pre_norm:
            norm(stack.layer_norm, f"{side}_norm")
        scale = 1.0
        for number, layer in enumerate(stack.layer):
            name = f"{side}.{number}"
            if side == "encoder" and not shape.has_residual(number):
                scale = _DROWN
            sublayer(layer.self_attention, f"{name}.attention", layer.self_attention.linear, ["qkv"], scale)
            if not pre_norm:  # its norm has undone the scale; under pre-norm every later branch must match it
                scale = 1.0
            if side == "decoder":
                sublayer(layer.attention, f"{name}.cross", layer.attention.linear, ["q", "kv"], scale)
            sublayer(
                layer.ffn, f"{name}.feed_forward", [layer.ffn.linear_0, layer.ffn.linear_1], ["up"], scale
            )
    table = weights["embedding.weight"]
    spec.encoder.embeddings[0].weight = spec.decoder.embeddings.weight = spec.decoder.projection.weight = (
        table
    )
    names = [str(number) for number in range(len(table))]
    spec.register_source_vocabulary(names)
    spec.register_target_vocabulary(names)
    spec.config.unk_token, spec.config.bos_token, spec.config.eos_token = names[:3]
    spec.config.decoder_start_token = names[1] if shape.tags == "t-enc" else None
    spec.config.layer_norm_epsilon = 1e-5
    spec.validate()
    spec.optimize()
    folder.mkdir(exist_ok=True)
    spec.save(str(folder))
