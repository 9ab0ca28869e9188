import runpy

import pytest

from helpers import ROOT

ensure = runpy.run_path(str(ROOT / "tools" / "make_environment.py"))["ensure"]


@pytest.fixture
def project(tmp_path):
    (tmp_path / "environment.yml").write_text("first")
    (tmp_path / "pyproject.toml").write_text("")
    return tmp_path


def test_the_environment_is_built_once_and_again_when_its_file_changes(project):
    builds = []
    ensure(project, builds.append)
    ensure(project, builds.append)
    assert len(builds) == 1
    (project / "environment.yml").write_text("second")
    ensure(project, builds.append)
    assert len(builds) == 2


def test_an_interrupted_build_is_cleared_and_redone(project):
    def interrupted(prefix):
        (prefix / "half").mkdir(parents=True)
        raise KeyboardInterrupt

    ensure(project, lambda prefix: None)
    (project / "environment.yml").write_text("second")
    with pytest.raises(KeyboardInterrupt):
        ensure(project, interrupted)
    (project / "environment.yml").write_text("first")
    leftovers = []
    ensure(project, lambda prefix: leftovers.append(prefix.exists()))
    assert leftovers == [False]
