"""Each output, opened by the program that users open it with."""

import json
import shutil
import subprocess
from xml.etree import ElementTree

import jsonschema
import laspy
import numpy as np
import pytest
from conftest import ROOT, SAMPLES, command, make_pair, program, real
from scipy.spatial import cKDTree

from pipeline import moved

FAULTY = "configs/once_as_inspected.toml"
HOSTILE = "=a_b & 5% <img src=x onerror=alert(1)> | \\input{x} #$^~ é中"


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    """The outputs of a run whose dataset path, sequence and convention have a hostile name."""
    folder = tmp_path_factory.mktemp("hostile")
    sequence = folder / HOSTILE / "data" / HOSTILE
    shutil.copytree(SAMPLES / "once/data/000001", sequence)
    (sequence / "000001.json").rename(sequence / f"{HOSTILE}.json")
    name = json.dumps(HOSTILE)
    (folder / "audit.toml").write_text(
        f"dataset.path = {name}\npose.convention = {name}\npairs.offsets = [1, -2]\n"
        f'conventions.{name} = ["applied-twice"]\n'
    )
    command("check", folder / "audit.toml", "--out", folder, code=1)
    return folder


@pytest.mark.parametrize("packages", ["booktabs", "booktabs,graphicx"])
def test_the_latex_compiles(hostile, packages):
    both = ["configs/nuscenes.toml", hostile / "report.json", "--label", "[a]", "--label", HOSTILE]
    (hostile / "both.tex").write_text(command("tables", *both, "--format=latex"))
    body = (
        rf"\input{{report}}\clearpage\input{{both}}\clearpage\input{{{ROOT}/reports/once/report}}"
    )
    preamble = rf"\documentclass{{article}}\usepackage{{{packages}}}"
    (hostile / "paper.tex").write_text(rf"{preamble}\begin{{document}}{body}\end{{document}}")
    words = [program("pdflatex"), "-halt-on-error", "-interaction=batchmode", "paper.tex"]
    assert subprocess.run(words, cwd=hostile).returncode == 0, (hostile / "paper.log").read_text(
        "latin-1"
    )


def test_the_junit_and_the_figures_parse(hostile):
    suite = ElementTree.parse(hostile / "report.xml").find("testsuite")
    outcomes = {case.get("name"): [child.tag for child in case] for case in suite.iter("testcase")}
    assert outcomes == {"rays": [], "distance": ["failure"], "origins": [], "evidence": []}
    assert HOSTILE in suite.find("testcase/failure").get("message")
    for name in ["rays", "distance", "error-against-travel", "error-against-turn", "overlay-worst"]:
        assert HOSTILE in "".join(ElementTree.parse(hostile / f"{name}.svg").getroot().itertext())


@pytest.mark.parametrize(
    ("text", "is_read"),
    [
        ("pairs.offsets = 2", True),
        ("pairs.only = 1616100000000", True),
        ("pairs.sample = 'All'", True),
        ("rays.mask = 'Endpoint_XY'", True),
        ("rays.volume = ''", True),
        ("conventions.mine = 'applied_twice'", True),
        ("augmentation.steps = { negate = 'Y' }", True),
        ("bind.rays.count = 'MODEL.FUTURE_HEAD.NUM_RAYS'", True),
        ("pairs.offsets = 'two'", False),
        ("pairs.sample = 0", False),
        ("rays.mask = 'endpoint-x'", False),
        ("rays.volume = 5", False),
        ("rays.cuont = 5", False),
    ],
)
def test_the_config_schema_takes_what_the_command_takes(tmp_path, text, is_read):
    tomllib = pytest.importorskip("tomllib")
    text = f"training = '{ROOT / 'configs/openpcdet_once.yaml'}'\n{text}"
    (tmp_path / "a.toml").write_text(text)
    command("init", tmp_path / "a.toml", code=0 if is_read else 2)
    schema = jsonschema.Draft202012Validator(json.loads(command("schema", "config")))
    assert schema.is_valid(tomllib.loads(text)) == is_read


def test_reports_and_configs_fit_their_schemas(hostile):
    schemas = {name: json.loads(command("schema", name)) for name in ("config", "report")}
    report = json.loads((hostile / "report.json").read_text())
    jsonschema.validate(report, schemas["report"])
    jsonschema.validate(report["protocol"]["config"], schemas["config"])
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"rays": {"mask": "sphere"}}, schemas["config"])


@pytest.mark.parametrize("suffix", ["las", "laz"])
def test_laspy_reads_the_export_with_its_attributes(tmp_path, suffix):
    pair, path = make_pair("once"), tmp_path / f"pair.{suffix}"
    legend = command("export", pair.root, "--pair", pair.present.path.name, "--out", path)
    assert "1 none, 2 as-inspected, 3 corrected" in legend
    las = laspy.read(path)
    assert las.header.are_points_compressed == (suffix == "laz")
    assert np.array_equal(las.future, las.convention > 0)
    assert np.sum(las.future == 0) == len(pair.present.usable())
    present = cKDTree(pair.present.usable())
    for number, faults in enumerate(
        [["no-compensation"], ["quaternion-order", "translation-dropped"], []], 1
    ):
        own, expected = las.convention == number, moved(pair.future.usable(), pair.mapping(faults))
        gaps, rows = cKDTree(expected).query(las.xyz[own])
        assert own.sum() == len(expected) and gaps.max() < 1e-3
        assert las.distance_m[own] == pytest.approx(present.query(expected[rows])[0], abs=1e-3)
        inside = (np.abs(expected[rows] - [0, 0, -1]) <= [75.2, 75.2, 4]).all(axis=1)
        assert np.array_equal(las.valid[own], inside) and not inside.all()


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    path = program("chromium")
    quiet = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=quiet)


@pytest.mark.parametrize("target", ["hostile", "nuscenes", "real once", "real nuscenes"])
def test_the_page_is_whole_quiet_and_fits_a_phone(browser, hostile, tmp_path, target):
    if target != "hostile":
        root = real(target.split()[1]) if "real" in target else SAMPLES / target
        settings = ["--set=pose.convention=as-inspected", "--set=pairs.offsets=[1,3]"]
        command("check", root, *settings, "--out", tmp_path, code=1)
    address = ((hostile if target == "hostile" else tmp_path) / "report.html").as_uri()
    page, events = browser.new_page(viewport={"width": 375, "height": 700}), []
    for event in ["console", "pageerror", "dialog"]:
        page.on(event, lambda happened: events.append(str(happened)))
    page.on("request", lambda request: events.append(request.url))
    page.goto(address)
    assert events == [address]
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert page.inner_text("h1").startswith("FAIL") and page.locator("svg").count() >= 4 + 3
    assert page.locator("img, script").count() == 0
    assert (HOSTILE in page.inner_text("table")) == (target == "hostile")
