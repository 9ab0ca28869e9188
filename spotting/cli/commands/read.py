"""Read the words in photos."""

from argparse import ArgumentParser
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path

from spotting.cli import options
from spotting.cli.outputs import prepare, report, require_suffix, say
from spotting.cli.progress import INTERRUPTED, Interrupts, with_bar
from spotting.errors import InputError
from spotting.formats.files import replacing
from spotting.formats.images import list_images, read_image, write_image
from spotting.formats.photo_outputs import SUFFIXES, UniqueStems, photo_output, plain_text
from spotting.results import PhotoResult
from spotting.runtime.spotter import PHOTO_MODEL, Spotter


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", type=Path, metavar="IMAGE|FOLDER")
    options.add_output_option(parser, SUFFIXES)
    parser.add_argument("--draw", type=Path, metavar="FOLDER", help="draw the words on each photo")
    options.add_model_options(parser, PHOTO_MODEL)


def run(
    inputs: list[Path],
    outputs: Sequence[Path] = (),
    draw: Path | None = None,
    lexicon: Path | None = None,
    characters: str | None = None,
    model: str | None = None,
) -> int:
    for output in outputs:
        require_suffix(output, "-o", SUFFIXES)
    images, failures = _find_images(inputs)
    stems = UniqueStems()
    drawings = [draw / f"{stems.take(image)}.words.jpg" for image in images] if draw else []
    prepare([*outputs, *drawings], [*images, *options.model_files(model, lexicon)])
    spotter = Spotter(model, lexicon=lexicon, characters=characters)
    named = images != inputs[:1]

    done = 0
    with Interrupts() as interrupts, ExitStack() as files:
        writers: list[Callable[[PhotoResult], object]] = []
        results = spotter.read_all(interrupts.until_next(images))
        for done, result in enumerate(with_bar(results, len(images), "photos"), 1):
            if isinstance(result, InputError):
                report(result)
                failures += 1
                continue
            # Opened late, so that a run with no results leaves an earlier run's files alone.
            writers = writers or [
                files.enter_context(photo_output(output, len(images), named)) for output in outputs
            ]
            for write in writers:
                write(result)
            if not outputs:
                say(plain_text(result, named))
            if drawings:
                failures += not _draw(images[done - 1], result, drawings[done - 1])
    if done < len(images):
        report(f"Stopped after {done} of {len(images)} photos.")
        return INTERRUPTED
    return int(failures > 0)


def _find_images(inputs: Iterable[Path]) -> tuple[list[Path], int]:
    """The images, and the number of folders that gave none."""
    images, failures = [], 0
    for path in inputs:
        try:
            images += list_images(path) if path.is_dir() else [path]
        except (InputError, OSError) as error:
            report(error)
            failures += 1
    return images, failures


def _draw(image: Path, result: PhotoResult, drawing: Path) -> bool:
    from spotting.formats.drawing import draw_words

    try:
        with replacing(drawing) as draft:
            write_image(draft, draw_words(read_image(image), result.words))
    except (InputError, OSError) as error:
        report(f"Can't draw {drawing}: {error}")
        return False
    return True
