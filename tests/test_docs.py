import os
import re
import runpy
import shlex
import sys
from pathlib import Path

import pytest
from helpers import REPOSITORY, write

from islands.cli.main import main

pytestmark = pytest.mark.usefixtures("blank_store")
PAGES = ["your-problem", "fronts-and-orders", "extending", "ask-and-tell"]
BLOCK = re.compile(r'^```(\w*)(?: title="(.+)")?\n((?s:.*?))^```', re.MULTILINE)


def run_examples(page, monkeypatch, further=()):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    monkeypatch.syspath_prepend(Path.cwd())
    script, commands = "", 0
    for language, title, text in BLOCK.findall((REPOSITORY / page).read_text()):
        if title:
            write(title, text)
        elif language == "python":
            script += text
        elif language == "sh":
            arguments = shlex.split(text.replace("\\\n", ""), comments=True)[1:]
            assert main([*arguments, *further]) == 0, text
            commands += 1
    assert script or commands
    runpy.run_path(str(write("examples.py", script)))


@pytest.mark.parametrize("page", ["README.md", *(f"docs/{name}.md" for name in PAGES)])
def test_the_examples_run(page, monkeypatch):
    run_examples(page, monkeypatch, ["runtime=local"])  # each would start its own Ray


@pytest.mark.slow
def test_the_examples_of_the_release_run_unchanged(monkeypatch):
    run_examples("tests/formats/881ff84-examples.md", monkeypatch)


def test_every_link_leads_somewhere():
    def anchors(page):
        titles = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}

    for page in [*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/*.md")]:
        for file, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists() and (not anchor or anchor in anchors(target)), (
                page,
                file,
                anchor,
            )
