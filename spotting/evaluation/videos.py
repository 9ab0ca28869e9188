"""Tracks a set of videos, each whole on one process, and scores them on the first."""

import logging
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from detectron2.evaluation import inference_context
from detectron2.utils import comm

from spotting.data.datasets import Record
from spotting.evaluation.plan import Plan
from spotting.formats.json_results import write_json
from spotting.formats.submissions import write_video_submission
from spotting.formats.video import read_frames
from spotting.formats.video_results import VideoLabels
from spotting.metrics.protocols import VIDEO_PROTOCOLS
from spotting.metrics.video_sets import score_videos
from spotting.results import VideoResult
from spotting.runtime.video import follow

_log = logging.getLogger("detectron2.spotting")


def _track(record: Record, model: Any, every_frame: bool) -> VideoResult:
    _log.info("Tracking %s", record["video_name"])
    frames = read_frames(Path(record["source"]))
    first = next(frames)
    tracks = sorted(follow(chain([first], frames), model, every_frame), key=lambda t: t.id)
    height, width = first.image.shape[:2]
    # Files are named after this, and a folder of frames may only be called PNG.
    return VideoResult(f"{record['video_name']}.mp4", width, height, tracks)


def evaluate_videos(records: Sequence[Record], model: Any, plan: Plan) -> dict[str, Any]:
    protocols = plan.among(VIDEO_PROTOCOLS)
    share = records[comm.get_rank() :: comm.get_world_size()]
    with inference_context(model):
        mine = {record["video_name"]: _track(record, model, plan.every_frame) for record in share}
    gathered = {name: result for part in comm.gather(mine) for name, result in part.items()}
    if not comm.is_main_process():
        return {}
    results = {record["video_name"]: gathered[record["video_name"]] for record in records}
    labelled = all(record.get("labelled", True) for record in records)
    if plan.folder:
        _save(plan.folder, results, for_server=not labelled)
    if not labelled:
        _log.info("These videos have no labels. The submissions are in %s.", plan.folder)
        return {}

    truth = {
        record["video_name"]: VideoLabels(
            {index: frame["labels"] for index, frame in enumerate(record["frames"])},
            record["words"],
        )
        for record in records
    }
    tracks = {name: result.tracks for name, result in results.items()}
    scores = {p.replace("-", "_"): score_videos(p, truth, tracks, plan.spelling) for p in protocols}
    if plan.folder:
        write_json(plan.folder / "metrics.json", scores, indent=1)
    # TEST.BEST_SCORE "MOTA" would also take in MOTAN and pooled_MOTA, so those stay in the file.
    headline = ("precision", "recall", "F", "MOTA", "MOTP", "IDF1", "MM_percent", "ML_percent")
    return {key: {n: s[n] for n in headline if n in s} for key, s in scores.items()}


def _save(folder: Path, results: dict[str, VideoResult], for_server: bool) -> None:
    (folder / "tracks").mkdir(parents=True, exist_ok=True)
    for name, result in results.items():
        write_json(folder / "tracks" / f"{name}.json", result.to_dict())
    for task in ("tracking", "spotting"):
        path = folder / f"submission_{task}.zip"
        write_video_submission(path, results.values(), task == "spotting", short_names=for_server)
