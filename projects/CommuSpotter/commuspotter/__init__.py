"""CommuSpotter: Scene Text Spotting with Multi-Task Communication."""

from commuspotter.attention_reader import AttentionReader
from commuspotter.character_map import CharacterMapReader
from commuspotter.config import add_commuspotter_config
from commuspotter.model import CommuSpotter

__all__ = ["AttentionReader", "CharacterMapReader", "CommuSpotter", "add_commuspotter_config"]
