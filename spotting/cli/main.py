import pkgutil
import sys
import warnings
from argparse import ArgumentParser
from collections.abc import Sequence
from importlib import import_module
from io import TextIOWrapper

from spotting.cli import commands
from spotting.cli.outputs import report
from spotting.errors import SpottingError


def _parser(argv: Sequence[str]) -> ArgumentParser:
    parser = ArgumentParser("spotting", description="Find, read and follow text.")
    subcommands = parser.add_subparsers(required=True, metavar="COMMAND")
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    for name in [name for name in argv[:1] if name in names] or names:  # imports cost time
        module = import_module(f"{commands.__name__}.{name}")
        command = subcommands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(command=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    options = vars(_parser(argv).parse_args(argv))
    if isinstance(sys.stdout, TextIOWrapper):  # a word may not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    warnings.filterwarnings("ignore", "torch.meshgrid")  # from Detectron2 0.6's anchor generator
    try:
        return options.pop("command")(**options)
    except (SpottingError, OSError) as error:
        report(error)
        return 1
    except KeyboardInterrupt:
        return 130
