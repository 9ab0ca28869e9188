"""The scores of a whole set of photos."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from spotting.formats.labels import Label
from spotting.metrics import deteval
from spotting.metrics.stills import OFFICIAL, Counts, Rules, match, overlaps_of, rates
from spotting.results import Word


def score_photos(
    protocol: str,
    truth: Mapping[str, Sequence[Label]],
    results: Mapping[str, Sequence[Word]],
    rules: Rules = OFFICIAL,
) -> dict[str, float]:
    """Precision, recall and F in percent, and the counts behind them. A photo that isn't in
    `results` counts as one in which nothing was found."""
    photos = [(labels, results.get(name, ())) for name, labels in truth.items()]
    measured = list(zip(photos, overlaps_of(photos, slight=protocol == "deteval"), strict=True))
    if protocol == "deteval":
        earned = [
            deteval.credits(overlap, np.array([label.cared_for for label in labels], bool))
            for (labels, _), overlap in measured
        ]
        precise, predictions, recalled, total = map(sum, zip((0, 0, 0, 0), *earned, strict=True))
        counts = {"predictions": predictions, "words": total}
        return rates(precise, predictions, recalled, total) | counts
    rules = replace(rules, word_spotting=protocol == "word-spotting")
    matched = Counts()
    for (labels, words), overlap in measured:
        matched += match(overlap, [x.text for x in labels], [x.text for x in words], rules)
    return matched.scores(reading=protocol != "detection")
