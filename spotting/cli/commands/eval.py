"""Score any system's results by a benchmark's protocol."""

from argparse import ArgumentParser
from dataclasses import replace
from pathlib import Path
from typing import Any

from spotting.cli import outputs
from spotting.errors import InputError, SpottingError
from spotting.formats.coco_results import coco_image_ids, write_coco_results
from spotting.formats.json_results import write_json
from spotting.formats.label_sets import read_photo_truth
from spotting.formats.names import Names
from spotting.formats.photo_results import on_stored_pixels, read_photo_results
from spotting.formats.video_results import read_video_results, read_video_truth
from spotting.metrics import protocols
from spotting.metrics.protocols import PHOTO_PROTOCOLS, READING_PROTOCOLS, VIDEO_PROTOCOLS
from spotting.metrics.stills import Rules
from spotting.metrics.video import Spelling
from spotting.results import PhotoResult, VideoResult

_APPLIES_TO = {
    "lexicon": READING_PROTOCOLS,
    "letters_and_digits": (*READING_PROTOCOLS, "video-spotting"),
    "loose": ("detection", *READING_PROTOCOLS),
    "tolerance": ("video-spotting",),
    "yx": PHOTO_PROTOCOLS,
    "stored_pixels": PHOTO_PROTOCOLS,
}


def add_arguments(parser: ArgumentParser) -> None:
    def switch(name: str, help: str) -> None:
        parser.add_argument(name, action="store_true", help=help)

    choices = (*PHOTO_PROTOCOLS, *VIDEO_PROTOCOLS)
    parser.add_argument("protocol", choices=choices, metavar="PROTOCOL", help=", ".join(choices))
    parser.add_argument("truth", type=Path, metavar="TRUTH", help="a file, folder or zip of labels")
    parser.add_argument("results", type=Path, metavar="RESULTS", help="a file, folder or zip")
    parser.add_argument("-o", "--output", type=Path, help="a .json file for every figure")
    parser.add_argument(
        "--lexicon",
        help="a word list, or a folder with one for each photo; or strong, weak, generic or full, "
        "which are looked for beside TRUTH",
    )
    switch("--weighted", "weight the distance to the lexicon's words by the results' char_probs")
    switch("--letters-and-digits", "ignore every other character, in labels and results")
    switch("--loose", "count one word's centre inside the other as overlap enough")
    parser.add_argument("--tolerance", type=int, default=0, metavar="N", help="edits to forgive")
    switch("--yx", "the results' points are y,x, as Total-Text's scripts take them")
    switch("--stored-pixels", "the labels ignore EXIF rotation, as Total-Text's do")
    parser.add_argument(
        "--save",
        type=Path,
        metavar="FILE",
        help="write the results as scored: a .zip to submit or, for photos, COCO results in .json",
    )


def run(
    protocol: str,
    truth: Path,
    results: Path,
    output: Path | None,
    save: Path | None,
    **options: Any,
) -> int:
    for name, users in _APPLIES_TO.items():
        if options[name] and protocol not in users:
            raise SpottingError(f"--{name.replace('_', '-')} is only for {', '.join(users)}.")
    if options["weighted"] and not options["lexicon"]:
        raise SpottingError("--weighted needs a --lexicon.")
    if options["tolerance"] < 0:
        raise SpottingError("--tolerance can't be negative.")
    photos = protocol in PHOTO_PROTOCOLS
    outputs.require_suffix(output, "-o", [".json"])
    outputs.require_suffix(save, "--save", [".zip", ".json"] if photos else [".zip"])
    if output and save and output.resolve() == save.resolve():
        raise SpottingError("-o and --save name the same file.")
    inputs = [truth, results, Path(options["lexicon"] or truth)]
    inputs += [file for folder in inputs if folder.is_dir() for file in folder.rglob("*.json")]
    outputs.prepare([output, save], inputs)

    scores = (_photos if photos else _videos)(protocol, truth, results, save, options)
    for name, value in scores.items():
        if name != "videos":
            print(f"{name:<17}{value:>9{'.2f' if isinstance(value, float) else 'd'}}")
    if output:
        settings = {name: value for name, value in options.items() if value}
        write_json(output, {"protocol": protocol, "options": settings, **scores}, indent=1)
    return 0


def _warn_of_gaps(truth: dict[str, Any], found: dict[str, Any]) -> None:
    if gaps := [name for name in truth if name not in found]:
        share = f"{len(gaps)} of {len(truth)}, such as {gaps[0]},"
        outputs.report(SpottingError(f"{share} have no results, and count as nothing found."))


def _require_text(protocol: str, results: Path, found: dict[str, Any]) -> None:
    texts = [item.text for items in found.values() for item in items]
    if protocol in _APPLIES_TO["letters_and_digits"] and texts and not any(texts):
        raise InputError(f"{results} has outlines but no text, which {protocol} needs.")


def _photos(
    protocol: str, truth: Path, results: Path, save: Path | None, options: dict[str, Any]
) -> dict[str, Any]:
    labels, named = read_photo_truth(truth), read_photo_results(results)
    if not labels:
        raise InputError(f"{truth} has no labels for photos.")
    if options["yx"]:
        named = [(n, [replace(w, polygon=w.polygon[:, ::-1]) for w in ws]) for n, ws in named]
    if options["stored_pixels"]:
        if results.suffix.lower() != ".jsonl":
            raise SpottingError("--stored-pixels needs a .jsonl file, which says where photos are.")
        named = [(name, on_stored_pixels(words, Path(name))) for name, words in named]
    coco_ids = coco_image_ids(truth)
    if results.suffix.lower() == ".json":
        stems = {str(number): stem for stem, number in coco_ids.items()}
        named = [(stems.get(name, name), words) for name, words in named]
    found = Names(labels).assign(named, results)
    _warn_of_gaps(labels, found)
    _require_text(protocol, results, found)
    if options["lexicon"]:
        from spotting.metrics.lexicons import LexiconRule

        beside = [truth.absolute().parent]
        found = LexiconRule.locate(options["lexicon"], beside, options["weighted"]).apply(found)
    if save and save.suffix.lower() == ".json":
        write_coco_results(save, {coco_ids.get(name, name): ws for name, ws in found.items()})
    elif save:
        from spotting.formats.submissions import write_photo_submission

        photos = (PhotoResult(f"{name}.jpg", 0, 0, words) for name, words in found.items())
        curved = any(len(label.polygon) > 4 for photo in labels.values() for label in photo)
        write_photo_submission(save, photos, polygons=curved)
    rules = Rules(letters_and_digits=options["letters_and_digits"], loose=options["loose"])
    return protocols.score_photos(protocol, labels, found, rules)


def _videos(
    protocol: str, truth: Path, results: Path, save: Path | None, options: dict[str, Any]
) -> dict[str, Any]:
    spotting = protocol == "video-spotting"
    labels, named = read_video_truth(truth), read_video_results(results, listed_only=spotting)
    if len(labels) == len(named) == 1:  # there is nothing to confuse, whatever they are called
        named = [(*labels, named[0][1])]
    found = Names(labels).assign(named, results)
    _warn_of_gaps(labels, found)
    _require_text(protocol, results, found)
    if save:
        from spotting.formats.submissions import write_video_submission

        videos = (VideoResult(f"{name}.mp4", 0, 0, tracks) for name, tracks in found.items())
        write_video_submission(save, videos, words=spotting)
    spelling = Spelling(options["tolerance"], options["letters_and_digits"])
    return protocols.score_videos(protocol, labels, found, spelling)
