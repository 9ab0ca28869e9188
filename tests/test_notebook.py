import nbformat
from nbclient import NotebookClient

from helpers import ROOT


def test_the_notebook_runs_and_reads_its_pictures(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    notebook = nbformat.read(ROOT / "docs" / "tour.ipynb", 4)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    reading, tracking, _, tuning = (c.outputs for c in notebook.cells if c.cell_type == "code")
    assert "Bakery" in str(reading)
    assert str(tracking).count("Bakery") == 4
    assert "Harbour" in tuning[-1].data["text/plain"]
