from typing import Annotated, Literal

from typer import Argument, Option

from tdattn_jax.cli.options import NewData


def synth(
    problem: Annotated[Literal["objects", "gaze"], Argument(help="Which kind of data to draw.")],
    data: NewData,
    clips: Annotated[int, Option(min=1, max=100_000, help="How many clips.")] = 360,
    seed: Annotated[int, Option(min=0, help="The same seed draws the same clips.")] = 0,
) -> None:
    """Draw a synthetic data folder."""
    from tdattn_jax.synthetic import gaze, objects
    from tdattn_jax.synthetic.writing import write_synthetic

    write_synthetic({"objects": objects, "gaze": gaze}[problem].draw_video, data, clips, seed)
    print(f"{clips} synthetic clips in {data}")
