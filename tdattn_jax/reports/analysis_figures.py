"""Which figures and arrays an analysis writes, and where."""

import functools
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from tdattn_jax.analysis.description import latitude_bias
from tdattn_jax.analysis.factors import Factor
from tdattn_jax.analysis.findings import Areas, Findings
from tdattn_jax.analysis.likeness import EDR
from tdattn_jax.analysis.maps import (
    FEWEST_VIEWERS,
    Maps,
    answer_maps,
    condition_maps,
    published_maps,
)
from tdattn_jax.analysis.study import Stimulus, Study
from tdattn_jax.analysis.viewing import Viewing
from tdattn_jax.core.statistics import spread
from tdattn_jax.data.area_table import outline
from tdattn_jax.data.clip import Clip
from tdattn_jax.data.gaze_tables import CORRECT
from tdattn_jax.media.frames import pick_frames
from tdattn_jax.media.pictures import resize
from tdattn_jax.reports import stimulus_figures as figures
from tdattn_jax.reports.analysis_charts import differences_figure, latitude_figure
from tdattn_jax.system.files import safe_name
from tdattn_jax.system.processes import Submit
from tdattn_jax.system.terminal import with_progress

_IN_REPORT = 4
"""Of each kind of figure."""
_MOST_DIFFERENCES = 6
"""Beyond that, a figure compares the conditions only with the first."""
_PATHS, _MOST_PANELS = 3, 12
"""Scanpaths in a panel, and panels in their figure."""


@dataclass
class Drawn:
    """The figures that the report shows, each without its suffix."""

    clips: list[Path] = field(default_factory=list)
    scanpaths: list[Path] = field(default_factory=list)
    latitude: Path | None = None
    conditions: dict[str, list[Path]] = field(default_factory=dict)
    charts: dict[str, Path] = field(default_factory=dict)
    """These two are by the column that is compared."""


class Illustrator:
    """With `few`, it draws only the figures that the report shows. It writes all the arrays."""

    def __init__(self, out: Path, viewing: Viewing, few: bool, submit: Submit) -> None:
        self._submit = submit
        self._out, self._viewing, self._few = out, viewing, few
        self._backdrop = functools.lru_cache(2)(_backdrop)
        self.drawn = Drawn()

    def draw_published(self, clips: Sequence[Clip]) -> None:
        found = ((clip, maps) for clip in clips if (maps := published_maps(clip)))
        self._draw_clips(found, {clip.name for clip in spread(clips, _IN_REPORT)}, len(clips))

    def draw_maps(self, study: Study, factors: Sequence[Factor]) -> None:
        answers = study.trials.groupby("clip")[CORRECT].agg(lambda c: min(c.sum(), (c == 0).sum()))
        telling = answers[answers >= min(answers.max(), FEWEST_VIEWERS)].index
        self._draw_clips(answer_maps(study), set(spread(telling, _IN_REPORT)), len(answers))
        for factor in factors:
            of_answers = factor.column == CORRECT
            drawn = self.drawn.clips if of_answers else self._draw_conditions(study, factor)
            self.drawn.conditions[factor.column] = drawn

    def draw_findings(self, findings: Findings) -> None:
        study = findings.study
        self.drawn.latitude = self._out / "latitude"
        latitude, shares = latitude_bias(study)
        latitude_figure(self.drawn.latitude, shares, latitude["unit"])
        for factor in findings.factors:
            own = [each for each in findings.contrasts if each.by == factor.column]
            stem = self._out / safe_name(f"by-{factor.column}-differences")
            if differences_figure(stem, own):
                self.drawn.charts[factor.column] = stem

        shown = spread(study.stimuli, _IN_REPORT)
        drawn = () if study.pooled else shown if self._few else study.stimuli
        for stimulus in with_progress(drawn, "Drawing scanpaths"):
            clip, stem = stimulus.clips[0], self._out / "scanpaths" / safe_name(stimulus.name)
            panels = list(_scanpaths(findings, stimulus))[:_MOST_PANELS]
            arguments = stem, self._grey(clip), panels, stimulus.name, clip.spherical
            self._submit(figures.scanpaths_figure, *arguments)
            self.drawn.scanpaths += [stem] * any(stimulus is each for each in shown)

    def _draw_clips(self, found: Iterable[tuple[Clip, Maps]], shown: set[str], total: int) -> None:
        for clip, maps in with_progress(found, "Drawing maps", total):
            stem = self._out / safe_name(clip.name) / "maps"
            gaps = maps.differences().values()
            _save_arrays(stem, maps.masses | dict(zip(["difference"], gaps, strict=False)))
            if clip.name in shown or not self._few:
                self._draw_maps(stem, self._grey(clip), maps, clip.name, clip)
            self.drawn.clips += [stem] * (clip.name in shown)

    def _draw_conditions(self, study: Study, factor: Factor) -> list[Path]:
        folder, found = self._out / safe_name(f"by-{factor.column}"), condition_maps(study, factor)
        stimuli, shown = study.stimuli, list[Path]()
        every = max(len(stimuli) // _IN_REPORT, 1)
        for number, (name, clip, maps) in enumerate(with_progress(found, "Drawing conditions")):
            stem, in_report = (
                folder / safe_name(name),
                not number % every and len(shown) < _IN_REPORT,
            )
            gaps = {" − ".join(pair): gap for pair, gap in maps.differences().items()}
            _save_arrays(stem, maps.masses | gaps)
            if in_report or not self._few:
                example = clip or stimuli[0].clips[0]
                grey = self._grey(example)
                grey = grey if clip else np.full_like(grey, 235)
                self._draw_maps(stem, grey, maps, name, example)
            shown += [stem] * in_report
        return shown

    def _draw_maps(
        self, stem: Path, grey: figures.Picture, maps: Maps, title: str, clip: Clip
    ) -> None:
        compared = [name for name in maps.masses if any(name in pair for pair in maps.pairs)]
        shown, gaps = compared or list(maps.masses), maps.differences()
        if len(gaps) > _MOST_DIFFERENCES:
            gaps = {pair: gap for pair, gap in gaps.items() if pair[1] == shown[0]}
        tasks = {maps.tasks.get(name, "") for name in shown}
        title = ": ".join(filter(None, [title, *tasks])) if len(tasks) == 1 else title
        densities = {}
        for name in shown:
            task = maps.tasks.get(name, "") if len(tasks) > 1 else ""
            label = f"{name}: {task}" if task and task.casefold() != name.casefold() else name
            label += f" (n\u00a0=\u00a0{maps.viewers[name]})" if name in maps.viewers else ""
            densities[label] = maps.times_even(maps.masses[name])
        differences = {
            f"{first}\u00a0(blue) −\u00a0{second}\u00a0(red)": maps.times_even(gap)
            for (first, second), gap in gaps.items()
        }

        caption = "Blurred as published."
        if "fixations" in clip.tables:
            caption = f"Gaussian blur of σ = {self._viewing.stated_blur(clip)}."
            caption += "" if maps.viewers else " The viewers are pooled."
        if len(shown) > 1 and {*maps.too_few} & {*shown}:
            caption += f" A difference map needs {FEWEST_VIEWERS} viewers in each condition."
        self._submit(figures.maps_figure, stem, grey, densities, differences, title, caption)

    def _grey(self, clip: Clip) -> figures.Picture:
        return self._backdrop(clip.media, clip.fps, clip.info.frames // 2)


def _backdrop(media: Path, fps: float | None, frame: int) -> figures.Picture:
    """The stimulus in pale grey, so that all colour is data."""
    rgb = next(pick_frames(media, fps, [frame])).rgb
    grey = cv2.cvtColor(resize(rgb, *figures.panel_size(*rgb.shape[:2])), cv2.COLOR_RGB2GRAY)
    return cv2.cvtColor(cv2.convertScaleAbs(grey, alpha=0.62, beta=90), cv2.COLOR_GRAY2RGB)


def _save_arrays(stem: Path, arrays: dict[str, np.ndarray]) -> None:
    """The names are users' text, so they cannot be the keywords of `np.savez`."""
    stem.parent.mkdir(exist_ok=True)
    with zipfile.ZipFile(f"{stem}.npz", "w") as archive:
        for name, values in arrays.items():
            with archive.open(f"{safe_name(name)}.npy", "w") as file:
                np.save(file, values, allow_pickle=False)


def _scanpaths(findings: Findings, stimulus: Stimulus) -> Iterator[figures.Scanpaths]:
    """A panel for each clip, and within it for each condition of the first column compared."""
    study = findings.study
    trials = study.trials.iloc[stimulus.trials]
    values = findings.factors[0].values if findings.factors else ""
    trials = trials.assign(value=values, unusual=findings.measures.get(EDR, 0))
    durations = study.fixations["duration_ms"].to_numpy()
    for (name, value), own in trials.groupby(["clip", "value"]):
        clip, typical = study.clips[name], own.sort_values("unusual", kind="stable")
        typical = typical.drop_duplicates("participant")[:_PATHS]
        rows = (each[: figures.MOST_FIXATIONS] for each in study.rows_of(typical.index.to_numpy()))
        paths = (np.column_stack([study.points[each], durations[each]]) for each in rows)

        title = ": ".join(dict.fromkeys(filter(None, [value, clip.text]))) or name
        by_person = dict(zip(typical["participant"], paths, strict=True))
        yield figures.Scanpaths(title, by_person, _outlines(findings.areas, clip))


def _outlines(areas: Areas, clip: Clip) -> list[tuple[str, np.ndarray]]:
    """Without words, which would hide the picture. For a video, those of its middle frame."""
    if (rows := areas.rows.get(clip.name)) is None:
        return []
    now_ms, size = 500 * clip.info.duration_s, (clip.info.width, clip.info.height)
    absent = (rows["start_ms"] > now_ms) | (rows["end_ms"] <= now_ms)
    rows = rows[(clip.is_picture | ~absent) & ~rows["area"].isin(areas.untested | areas.unordered)]
    return [(row.area, outline(row) / size) for row in rows.itertuples()]
