"""Installs ./environment.yml into a prefix, with no conda. `make_environment.py` calls this."""

import asyncio
import subprocess
import sys
from pathlib import Path

import rattler
import yaml


async def install(environment: dict, prefix: Path) -> None:
    specs = [entry for entry in environment["dependencies"] if isinstance(entry, str)]
    machine = rattler.VirtualPackage.detect()
    has_gpu = any(package.into_generic().name.normalized == "__cuda" for package in machine)
    specs.append(f"detectron2 * {'cuda' if has_gpu else 'cpu'}*")
    records = await rattler.solve(environment["channels"], specs, virtual_packages=machine)
    await rattler.install(records, prefix, show_progress=sys.stderr.isatty())


def main(prefix: Path) -> None:
    environment = yaml.safe_load(Path("environment.yml").read_text(encoding="utf-8"))
    asyncio.run(install(environment, prefix))
    (from_pip,) = (entry["pip"] for entry in environment["dependencies"] if isinstance(entry, dict))
    pip = [str(prefix / "bin" / "python"), "-s", "-m", "pip", "install", "--quiet"]
    # Detectron2's metadata asks for a code formatter that it never imports.
    subprocess.run([*pip, "--no-warn-conflicts", *from_pip], check=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
