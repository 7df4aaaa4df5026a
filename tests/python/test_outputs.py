"""Each output, opened by the program that users open it with."""

import json
import re
import shutil
import subprocess
from xml.etree import ElementTree

import jsonschema
import laspy
import lidar_audit
import numpy as np
import pytest
from conftest import ROOT, SAMPLES, command, make_pair, program, real
from pipeline import moved, sample
from scipy.spatial import cKDTree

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


def compiled(folder, options, packages, body):
    """The log of pdflatex, which must succeed."""
    preamble = rf"\documentclass[{options}]{{article}}\usepackage{{{packages}}}"
    (folder / "paper.tex").write_text(rf"{preamble}\begin{{document}}{body}\end{{document}}")
    words = [program("pdflatex"), "-halt-on-error", "-interaction=batchmode", "paper.tex"]
    code = subprocess.run(words, cwd=folder).returncode
    log = (folder / "paper.log").read_text("latin-1")
    assert code == 0, log
    return log


@pytest.mark.parametrize("packages", ["booktabs", "booktabs,graphicx"])
def test_the_latex_compiles(hostile, packages):
    both = ["configs/nuscenes.toml", hostile / "report.json", "--label", "[a]", "--label", HOSTILE]
    (hostile / "both.tex").write_text(command("tables", *both, "--details", "--format=latex"))
    compiled(hostile, "", packages, r"\input{report}\clearpage\input{both}")


@pytest.mark.parametrize("options", ["twocolumn", "twocolumn,11pt"])
def test_three_reports_at_six_offsets_fit_a_two_column_paper(tmp_path, options):
    targets = ["configs/nuscenes_as_inspected.toml", "configs/nuscenes.toml", FAULTY]
    arguments = ["tables", *targets, "--offsets=1,2,3,4,5,6", "--format=latex"]
    narrow, wide = command(*arguments), command(*arguments, "--intervals")
    assert narrow.count(r"\begin{table}") == wide.count(r"\begin{table*}") == 2
    captions = [line for line in narrow.splitlines() if line.startswith(r"\caption")]
    assert all(len(caption) < 300 for caption in captions)
    # The box that centres a wide table would hide its excess from LaTeX's own warning.
    wide = wide.replace(r"\makebox[\linewidth]{\usebox0}", r"\usebox0")
    log = compiled(tmp_path, options, "booktabs", narrow + wide)
    assert "Overfull" not in log and "too large" not in log


def dots(svg, colour):
    """The pixels of the first path of dots in this colour on each side, which is seen from above."""
    paths = ElementTree.parse(svg).getroot().findall(f"{{*}}path[@stroke='{colour}']")
    steps = [re.findall(r"m(-?\d+) (-?\d+)", path.get("d")) for path in paths]
    pixels = [np.cumsum(np.array(own, float), axis=0) / 3 for own in steps]
    left = [own for own in pixels if own[0, 0] < 360]
    right = [own - [360, 0] for own in pixels if own[0, 0] > 360]
    return [side[0] if side else None for side in (left, right)]


@pytest.mark.parametrize("faults", [[], ["translation-dropped"]])
def test_the_two_sides_of_the_picture_differ_by_the_fault(tmp_path, pair, random, faults):
    lidar_audit.Recorder(tmp_path / "rec").add(**sample(pair, random, faults))
    arguments = ["check", pair.root, "--recording", tmp_path / "rec", "--out", tmp_path]
    shown = command(*arguments, code=1 if faults else 0)
    assert shown.startswith("Arrays\n  `present_points`: an input")
    assert "`present_points`: an input" in (tmp_path / "report.md").read_text()
    assert "100.0% of rows explained" in (tmp_path / "report.tex").read_text().replace("\\%", "%")
    present, future = (dots(tmp_path / "overlay-worst.svg", own) for own in ("#0072B2", "#D55E00"))
    assert np.allclose(*present, atol=0.5)
    # The view is 304 pixels and 1.06 times the volume's 150.4 m wide.
    gap_m = np.linalg.norm(future[0].mean(axis=0) - future[1].mean(axis=0)) * 1.06 * 150.4 / 304
    dropped_m = np.linalg.norm(pair.mapping([])[:3, 3]) if faults else 0
    assert gap_m == pytest.approx(dropped_m, rel=0.2, abs=0.05)


def test_a_sample_of_unexplained_rows_alone_has_a_picture(tmp_path, pair, random):
    emitted = sample(pair, random)
    for key in ("present_points", "future_points"):
        emitted[key] = random.uniform(-40, 40, (3000, 3)) * [1, 1, 0.05]
    lidar_audit.Recorder(tmp_path / "rec").add(**emitted)
    command("check", pair.root, "--recording", tmp_path / "rec", "--out", tmp_path, code=3)
    (picture,) = tmp_path.glob("overlay-*.svg")
    unexplained, scan = dots(picture, "#E100C8"), dots(picture, "#0072B2")
    assert len(unexplained[0]) > 2000 and unexplained[1] is None
    assert scan[0] is None and len(scan[1]) > 500


def test_the_junit_and_the_figures_parse(hostile):
    suite = ElementTree.parse(hostile / "report.xml").find("testsuite")
    outcomes = {case.get("name"): [child.tag for child in case] for case in suite.iter("testcase")}
    assert outcomes == {"rays": [], "distance": ["failure"], "origins": [], "evidence": []}
    assert HOSTILE in suite.find("testcase/failure").get("message")
    errors = [f"error-against-{name}" for name in ("offset", "travel", "turn")]
    for name in ["rays", "distance", "overlay-worst", *errors]:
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
    assert page.inner_text("h1").startswith("FAIL") and page.locator("svg").count() >= 5 + 2
    assert page.locator("img, script").count() == 0
    assert (HOSTILE in page.inner_text("#rays")) == (target == "hostile")
    for scheme, ink in [("light", "rgb(27, 27, 27)"), ("dark", "rgb(230, 230, 230)")]:
        page.emulate_media(color_scheme=scheme)
        assert page.evaluate("getComputedStyle(document.querySelector('svg text')).fill") == ink
