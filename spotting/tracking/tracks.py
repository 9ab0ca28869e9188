from collections import defaultdict

from spotting.results import Track, TrackBox, Word


class TrackCollector:
    """Gathers each id's words. A track's text is a vote of its frames, weighted by their scores."""

    def __init__(self) -> None:
        self._boxes: dict[int, list[TrackBox]] = defaultdict(list)
        self._votes: dict[int, dict[str, float]] = defaultdict(lambda: defaultdict(float))

    def add(self, track_id: int, word: Word, box: TrackBox) -> None:
        self._boxes[track_id].append(box)
        self._votes[track_id][word.text] += word.score

    def tracks(self) -> list[Track]:
        tracks = []
        for track_id, boxes in sorted(self._boxes.items()):
            votes = self._votes[track_id]
            text = max(votes, key=votes.__getitem__)
            tracks.append(Track(track_id, text, sum(votes.values()) / len(boxes), boxes))
        return tracks
