"""Score any system's results by a benchmark's protocol."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from spotting.cli import outputs
from spotting.cli.scoring import Job
from spotting.errors import SpottingError
from spotting.formats.files import format_of
from spotting.formats.json_results import write_json
from spotting.metrics.protocols import PHOTO_PROTOCOLS, READING_PROTOCOLS, VIDEO_PROTOCOLS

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
        help="a word list, or a folder with one for each photo; or the name of a benchmark's, such "
        "as strong, weak, generic or full, which is looked for beside TRUTH",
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


def run(output: Path | None, **options: Any) -> int:
    job = Job(**options)
    for name, users in _APPLIES_TO.items():
        if options[name] and job.protocol not in users:
            raise SpottingError(f"--{name.replace('_', '-')} is only for {', '.join(users)}.")
    if job.weighted and not job.lexicon:
        raise SpottingError("--weighted needs a --lexicon.")
    if job.tolerance < 0:
        raise SpottingError("--tolerance can't be negative.")
    _prepare(job, output)

    # Each kind has libraries that the other would only wait for.
    if job.protocol in PHOTO_PROTOCOLS:
        from spotting.cli.scoring.photos import score
    else:
        from spotting.cli.scoring.videos import score
    scores = score(job)
    if output:
        chosen = {name: options[name] for name in (*_APPLIES_TO, "weighted") if options[name]}
        write_json(output, {"protocol": job.protocol, "options": chosen, **scores}, indent=1)
    for name, value in scores.items():
        if name != "videos":
            print(f"{name:<17}{value:>9{'.2f' if isinstance(value, float) else 'd'}}")
    return 0


def _prepare(job: Job, output: Path | None) -> None:
    if output:
        format_of(output, [".json"], "-o")
    if job.save:
        format_of(job.save, [".zip", *[".json"] * (job.protocol in PHOTO_PROTOCOLS)], "--save")
    if output and job.save and output.resolve() == job.save.resolve():
        raise SpottingError("-o and --save name the same file.")
    inputs = [job.truth, job.results, *([Path(job.lexicon)] if job.lexicon else [])]
    if output or job.save:
        inputs += [file for folder in inputs if folder.is_dir() for file in folder.rglob("*.json")]
    outputs.prepare([output, job.save], inputs)
