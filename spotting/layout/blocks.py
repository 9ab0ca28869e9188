"""Orders lines by cutting the page along its white space: into bands, then into columns."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from spotting.layout.lines import WordShapes

_CORE = 0.3  # of a line's height, either side of its centre: tight lines overlap beyond that
_SECTION_GAP = 3  # line heights of white that end a set of columns

Span = tuple[float, float]


@dataclass(frozen=True)
class _Line:
    words: list[int]
    spans: tuple[Span, Span]  # across, and down
    height: float
    is_figure: bool


def order_lines(
    lines: list[list[int]], shapes: WordShapes, texts: Sequence[str]
) -> Iterator[list[int]]:
    """The lines in reading order. The cells of a table's row become one line."""
    pending = [list(_describe(lines, shapes, texts))]
    while pending:
        block = pending.pop()
        bands = _split(block, 1)
        if len(sections := _sections(bands)) > 1:
            pending += reversed(sections)
        elif len(columns := _split(block, 0)) == 1:
            if len(bands) > 1:
                pending += reversed(bands)
            else:
                yield from (line.words for line in sorted(block, key=lambda a: sum(a.spans[1])))
        elif _is_table(columns, bands):
            pending += map(_as_row, reversed(bands))
        else:
            pending += reversed(columns)


def _describe(lines: list[list[int]], shapes: WordShapes, texts: Sequence[str]) -> Iterator[_Line]:
    x, y, heights = shapes.spines.real, shapes.spines.imag, shapes.heights.tolist()
    lefts, rights = x.min(1).tolist(), x.max(1).tolist()
    tops = (y.min(1) - _CORE * shapes.heights).tolist()
    bottoms = (y.max(1) + _CORE * shapes.heights).tolist()
    for line in lines:
        across = min(lefts[i] for i in line), max(rights[i] for i in line)
        down = min(tops[i] for i in line), max(bottoms[i] for i in line)
        text = "".join(texts[i] for i in line)
        is_figure = sum(map(str.isdigit, text)) > sum(map(str.isalpha, text))
        yield _Line(line, (across, down), max(heights[i] for i in line), is_figure)


def _split(lines: list[_Line], axis: int) -> list[list[_Line]]:
    """The groups that white space parts: columns along axis 0, and bands along axis 1."""
    groups: list[list[_Line]] = []
    reached = 0.0
    for line in sorted(lines, key=lambda line: line.spans[axis]):
        start, end = line.spans[axis]
        if not groups or start > reached:
            groups.append([])
            reached = end
        groups[-1].append(line)
        reached = max(reached, end)
    return groups


def _cover(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def _sections(bands: list[list[_Line]]) -> list[list[_Line]]:
    """Bands stay together while a gutter runs through them, so a column is read to its end."""
    runs: list[list[list[_Line]]] = []
    covered: list[Span] = []
    for band in bands:
        spans = [line.spans[0] for line in band]
        covered = _cover(covered + spans)
        if not runs or len(covered) < 2 or _far_apart(runs[-1][-1], band):
            runs.append([])
            covered = _cover(spans)
        runs[-1].append(band)
    sections = []
    for run in runs:
        side_by_side = any(len(_split(band, 0)) > 1 for band in run)
        sections += [list(chain(*run))] if side_by_side else run
    return sections


def _far_apart(above: list[_Line], below: list[_Line]) -> bool:
    gap = below[0].spans[1][0] - max(line.spans[1][1] for line in above)
    return gap > _SECTION_GAP * min(above[-1].height, below[0].height)


def _is_table(columns: list[list[_Line]], bands: list[list[_Line]]) -> bool:
    """A column of figures, as on a receipt or a menu, belongs to the rows beside it."""
    most_figures = max(sum(line.is_figure for line in column) for column in columns)
    return len(bands) > 1 and most_figures > len(bands) / 2


def _as_row(band: list[_Line]) -> list[_Line]:
    cells = _split(band, 0)
    if len(cells) < len(band):
        return band
    first = cells[0][0]
    return [_Line([word for (cell,) in cells for word in cell.words], first.spans, 0, False)]
