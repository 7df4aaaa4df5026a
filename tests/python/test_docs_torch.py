import pytest

import docs

pytest.importorskip("torch")
BLOCKS = [block for page in docs.PAGES for block in docs.blocks(page, needing_torch=True)]


@pytest.mark.parametrize(("language", "text"), BLOCKS, ids=[language for language, _ in BLOCKS])
def test_snippets_run(tmp_path, language, text):
    docs.lay_out(tmp_path)
    docs.run_block(tmp_path, language, text)
