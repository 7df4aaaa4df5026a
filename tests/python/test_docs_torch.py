import pytest

import docs

pytest.importorskip("torch")
fork = docs.fork
PAGES = [page for page in docs.PAGES if docs.needs_torch(page.read_text())]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_snippets_run(fork, page):
    docs.run_page(fork, page)


def test_the_examples_in_the_help_of_run_run(fork):
    docs.run_commands(fork, docs.help_examples("run"))
