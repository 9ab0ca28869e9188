"""The scores of a whole set of videos."""

from collections.abc import Mapping, Sequence

from spotting.formats.video_results import VideoLabels
from spotting.metrics import video
from spotting.metrics.stills import Counts
from spotting.results import Track


def score_videos(
    protocol: str,
    truth: Mapping[str, VideoLabels],
    results: Mapping[str, Sequence[Track]],
    spelling: video.Spelling | None = None,
) -> video.Scores:
    """The set's scores, and each video's under "videos"."""
    if protocol == "video-detection":
        counts = {
            name: video.count_detections(labels.frames, results.get(name, ()))
            for name, labels in truth.items()
        }
        total = sum(counts.values(), Counts())
        each = {name: count.scores() for name, count in counts.items()}
        return {**total.scores(), "videos": each}
    spelling = (spelling or video.Spelling()) if protocol == "video-spotting" else None
    each = {
        name: video.score_video(labels.frames, results.get(name, ()), spelling, labels.words)
        for name, labels in truth.items()
    }
    return {**video.summarise_videos(list(each.values())), "videos": each}
