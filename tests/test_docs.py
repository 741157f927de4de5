"""The examples in the manual, and the notebooks."""

import re
from pathlib import Path

import jupytext
import matplotlib.pyplot as plt
import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
NOTEBOOKS = sorted(ROOT.glob("notebooks/*.py"))


def run(cells, path, folder, monkeypatch):
    plt.switch_backend("agg")
    monkeypatch.setattr(plt, "show", lambda: None)
    monkeypatch.chdir(folder)
    namespace = {"__name__": "__main__"}
    try:
        for cell in cells:
            exec(compile(cell, str(path), "exec"), namespace)
    finally:
        plt.close("all")


def examples(page):
    return re.findall(r"(?ms)^```python\n(.*?)^```", page.read_text(encoding="utf-8"))


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_page(page, tmp_path, monkeypatch):
    run(examples(page), page, tmp_path, monkeypatch)


def test_links():
    for page in PAGES:
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


@pytest.mark.parametrize("notebook", NOTEBOOKS, ids=lambda notebook: notebook.name)
def test_notebook(notebook, tmp_path, monkeypatch, request):
    cells = [cell.source for cell in jupytext.read(notebook).cells if cell.cell_type == "code"]
    if any("gsp.datasets." in cell for cell in cells):
        monkeypatch.setenv("GSP_JAX_DATA", str(Path(request.getfixturevalue("data_root")).resolve()))
    run(cells, notebook, tmp_path, monkeypatch)
