"""Brings .environment up to date with environment.yml. Needs only Python 3's standard library."""

import fcntl
import hashlib
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
INSTALLER_PACKAGES = ("py-rattler==0.30.2", "pyyaml==6.*")


def fingerprint(root: Path) -> str:
    # The path counts because neither conda packages nor an editable install can be moved.
    files = (root / "environment.yml", root / "pyproject.toml")
    return hashlib.sha256(b"\0".join([bytes(root), *map(Path.read_bytes, files)])).hexdigest()


def ensure(root: Path, build: Callable[[Path], None]) -> None:
    """The stamp is written last, so a build that was cut short is started again."""
    folder = root / ".environment"
    folder.mkdir(exist_ok=True)
    stamp, prefix = folder / "stamp", folder / "prefix"
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        wanted = fingerprint(root)
        if not stamp.exists() or stamp.read_text() != wanted:
            stamp.unlink(missing_ok=True)
            shutil.rmtree(prefix, ignore_errors=True)
            build(prefix)
            stamp.write_text(wanted)


def build_with_rattler(prefix: Path) -> None:
    print(f"Building the environment in {prefix}. This takes a few minutes, once.", flush=True)
    installer = prefix.parent / "installer"
    python = installer / "bin" / "python"
    subprocess.run([sys.executable, "-m", "venv", "--clear", installer], check=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", *INSTALLER_PACKAGES], check=True)
    subprocess.run([python, ROOT / "tools" / "install_packages.py", prefix], check=True, cwd=ROOT)
    shutil.rmtree(installer)


if __name__ == "__main__":
    try:
        ensure(ROOT, build_with_rattler)
    except (subprocess.CalledProcessError, KeyboardInterrupt):
        sys.exit("The environment was not finished. Run the same command to try again.")
