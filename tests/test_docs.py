import doctest
import re
from importlib import import_module
from pathlib import Path

import pytest

from tests.scenes import tones, write
from tools.make_settings_page import PAGE, page
from workbench import api

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def examples(path):
    return re.findall(r"```python\n(.*?)```", path.read_text("utf-8"), re.S)


def anchors(path):
    headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


def test_the_settings_page_is_current():
    assert PAGE.read_text("utf-8") == page(), "run tools/make_settings_page.py"


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere_and_the_readme_lists_the_page(path):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", path.read_text("utf-8")):
        target = path.parent / name if name else path
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), anchor
    assert path == PAGES[0] or path.relative_to(ROOT).as_posix() in PAGES[0].read_text("utf-8")


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_the_manual_imports_only_public_names(path):
    if path.name != "architecture.md":  # which is about the inner modules
        imports = re.findall(r"^(?:from|import) (workbench\S*)(.*)", "".join(examples(path)), re.M)
        assert {module for module, _ in imports} <= {"workbench", "workbench.core"}
        exec("\n".join(f"from {module}{names}" for module, names in imports if names), {})


def test_the_plug_in_page_shows_the_shipped_example():
    shipped = ROOT / "resources/plug_ins/textbook_nmf.py"
    assert examples(ROOT / "docs/reference/plug-ins.md")[0] == shipped.read_text("utf-8")


def test_the_python_page_gives_every_public_name():
    text = (ROOT / "docs/reference/python.md").read_text("utf-8")
    members = (
        name
        for kind in (api.Session, api.Step, api.Denoiser, api.Evaluation)
        for name in vars(kind)
    )
    for name in (*api.__all__, *members):
        assert name.startswith("_") or re.search(rf"[`.]{name}[`(]", text), name


@pytest.mark.parametrize("name", ["python", "plug-ins"])
def test_the_python_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("song.wav", tones(8, 8000).sum(axis=0), 8000)
    code = "".join(examples(ROOT / f"docs/reference/{name}.md"))
    assert code
    exec(code, {})


@pytest.mark.parametrize(
    "path",
    [path for path in sorted(ROOT.glob("workbench/**/*.py")) if ">>>" in path.read_text("utf-8")],
    ids=lambda path: path.name,
)
def test_the_examples_in_docstrings_run(path):
    name = ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    failed, attempted = doctest.testmod(import_module(name))
    assert attempted > failed == 0
