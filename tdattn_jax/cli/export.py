from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tdattn_jax.cli.options import BackboneWeights, RunFolder, TextEncoder


def export(
    run: RunFolder,
    file: Annotated[Path, Argument(metavar="FILE.onnx", help="The file to make.")],
    text: Annotated[
        list[str] | None, Option(help="Store this text's vector in the file. Repeatable.")
    ] = None,
    text_encoder: TextEncoder = None,
    backbone_weights: BackboneWeights = None,
) -> None:
    """Write one streaming step as ONNX, without pose, flow, detection or the text encoder."""
    import tdattn_jax
    from tdattn_jax.inference import export as exporter

    model = tdattn_jax.load(run, text_encoder=text_encoder, backbone_weights=backbone_weights)
    exporter.export(model, file, text or ())
    print(file)
