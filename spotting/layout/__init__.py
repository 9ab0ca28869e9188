"""Reading order: words into lines, and lines into the order in which a person reads them."""

from collections.abc import Sequence
from dataclasses import replace

from spotting.layout.blocks import order_lines
from spotting.layout.lines import WordShapes, chain_words
from spotting.results import Word


def group_lines(words: Sequence[Word]) -> list[list[Word]]:
    if len(words) < 2:
        return [[word] for word in words]
    shapes = WordShapes([word.polygon for word in words])
    lines = order_lines(chain_words(shapes), shapes, [word.text for word in words])
    return [[words[index] for index in line] for line in lines]


def reading_order(words: Sequence[Word]) -> list[Word]:
    """The words, each with the number of its line."""
    lines = enumerate(group_lines(words))
    return [replace(word, line=number) for number, line in lines for word in line]
