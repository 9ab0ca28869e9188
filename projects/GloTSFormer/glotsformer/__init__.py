"""GloTSFormer: Global Video Text Spotting Transformer."""

from glotsformer.config import add_glotsformer_config
from glotsformer.ctc_reader import CtcReader
from glotsformer.model import GloTSFormer

__all__ = ["CtcReader", "GloTSFormer", "add_glotsformer_config"]
