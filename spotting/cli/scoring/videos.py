from typing import Any

from spotting.cli.scoring import Job
from spotting.formats.video_results import read_video_results, read_video_truth
from spotting.metrics.video import Spelling
from spotting.metrics.video_sets import score_videos
from spotting.results import VideoResult


def score(job: Job) -> dict[str, Any]:
    spotting = job.protocol == "video-spotting"
    truth = read_video_truth(job.truth)
    named = read_video_results(job.results, listed_only=spotting)
    if len(truth) == len(named) == 1:  # there is nothing to confuse, whatever they are called
        named = [(next(iter(truth)), named[0][1])]
    found = job.pair(truth, named)
    if job.save:
        from spotting.formats.submissions import write_video_submission

        videos = (VideoResult(f"{name}.mp4", 0, 0, tracks) for name, tracks in found.items())
        write_video_submission(job.save, videos, words=spotting)
    return score_videos(job.protocol, truth, found, Spelling(job.tolerance, job.letters_and_digits))
