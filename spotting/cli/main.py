import os
import pkgutil
import sys
import warnings
from argparse import ArgumentParser
from collections.abc import Sequence
from importlib import import_module
from io import TextIOWrapper
from typing import NoReturn

from spotting.cli import commands
from spotting.cli.outputs import report
from spotting.cli.progress import INTERRUPTED
from spotting.errors import SpottingError
from spotting.formats.files import printable

_PIPE_CLOSED = 141  # as a shell reports SIGPIPE


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(printable(message))  # it may quote a file's name


def _parser(argv: Sequence[str]) -> ArgumentParser:
    parser = _Parser("spotting", description="Find, read and follow text.")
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
    if isinstance(sys.stdout, TextIOWrapper):  # a word may not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    warnings.filterwarnings("ignore", "torch.meshgrid")  # from Detectron2 0.6's anchor generator
    warnings.filterwarnings("ignore", module="PIL")  # about odd metadata, and its own size limit
    try:
        options = vars(_parser(argv).parse_args(argv or ["--help"]))
        exit_code = options.pop("command")(**options)
        print(end="", flush=True)  # so that a closed pipe is met here, and not on exit
        return exit_code
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    except (SpottingError, OSError) as error:
        report(error)
        return 1
    except KeyboardInterrupt:
        return INTERRUPTED
