import json
import re
import shutil

import pytest
from conftest import ROOT, command, program

import docs


@pytest.fixture
def fork(tmp_path, monkeypatch):
    docs.lay_out(tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("page", docs.PAGES, ids=lambda page: page.name)
def test_snippets_run_and_links_lead_somewhere(fork, page):
    for target in re.findall(r"(?<!\")\]\(([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target
    for language, text in docs.blocks(page, needing_torch=False):
        if "| parallel" in text:
            program("parallel")
        docs.run_block(fork, language, text)


def test_the_examples_in_the_help_run(fork, monkeypatch):
    # The help wraps to the terminal, and a wrapped example cannot be pasted.
    monkeypatch.setenv("COLUMNS", "80")
    overview = command("--help")
    names = re.findall(
        r"^  (\w+)  ", overview.split("Commands:")[1].split("Options:")[0], re.MULTILINE
    )
    for page in [overview, *(command(name, "--help") for name in names if name != "help")]:
        examples = page.split("Examples:\n")[1].split("\n\n")[0].replace("\\\n", "")
        docs.run_commands(fork, [line.strip() for line in examples.strip().splitlines()])
        shutil.rmtree(fork / "demo", ignore_errors=True)


def test_the_reference_has_every_config_key():
    schema, page = json.loads(command("schema", "config")), (ROOT / "docs/config.md").read_text()
    keys = [
        key for table in [schema, *schema["$defs"].values()] for key in table.get("properties", [])
    ]
    assert len(keys) > 50
    assert [key for key in keys if not re.search(rf"[`.\[]{key}\b", page)] == []
