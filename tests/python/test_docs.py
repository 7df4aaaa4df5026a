import json
import re
import shutil

import pytest
from conftest import ROOT, command

import docs

fork = docs.fork


@pytest.mark.parametrize("page", docs.PAGES, ids=lambda page: page.name)
def test_snippets_run_and_links_lead_somewhere(fork, page):
    for target in re.findall(r"(?<!\")\]\(([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target
    if not docs.needs_torch(page.read_text()):
        docs.run_page(fork, page)


def test_the_examples_in_the_help_run(fork):
    commands = command("--help").split("Commands:")[1].split("Options:")[0]
    names = set(re.findall(r"^  (\w+)  ", commands, re.MULTILINE)) - {"help", "run"}
    for words in [[], *([name] for name in sorted(names))]:
        docs.run_commands(fork, docs.help_examples(*words))
        shutil.rmtree(fork / "demo", ignore_errors=True)


def test_the_reference_has_every_config_key():
    schema, page = json.loads(command("schema", "config")), (ROOT / "docs/config.md").read_text()
    keys = [
        key for table in [schema, *schema["$defs"].values()] for key in table.get("properties", [])
    ]
    assert len(keys) > 50
    assert [key for key in keys if not re.search(rf"[`.\[]{key}\b", page)] == []
