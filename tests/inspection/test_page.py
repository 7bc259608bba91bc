"""The page of `--report`, in real Chromium."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import tflower
from tests.formats.tensorflow.graphs import node
from tests.inspection.models import chain, classifier

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = "--disable-gpu --disable-quic --disable-background-networking --disable-component-update"
MARKUP = "</script></td><img src=x onerror=alert(1)>\"'&amp;<!--"
ROWS = "#ops tbody tr"

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on the PATH")


@pytest.fixture(scope="module")
def browser():
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET.split())
        yield browser
        browser.close()


@pytest.fixture
def opened(browser):
    """A test fails if its page asks for anything, or if the browser has a complaint."""
    complaints, page = [], browser.new_page()
    address = Path("page.html").resolve().as_uri()

    def only_the_page(route):
        if route.request.url == address:
            return route.continue_()
        complaints.append(route.request.url)
        route.abort()

    page.route("**/*", only_the_page)
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(str(error)))
    page.on("dialog", lambda dialog: (complaints.append(dialog.message), dialog.dismiss()))

    def go():
        page.goto(address)
        return page, complaints

    yield go
    page.close()
    assert complaints == []


def test_names_with_markup_stay_text(opened, command):
    model = Path(classifier(node(f"{MARKUP}svd", "<b>Svd", f"{MARKUP}dense"), prefix=MARKUP))
    assert command("inspect", model.rename("<i>.pb"), "--report", "page.html")[0] == 0
    page, _ = opened()
    assert page.inner_text("h1") == "<i>.pb"
    assert page.locator("img, i, td b").count() == 0
    assert page.locator("script").count() == 1
    assert f"<b>Svd\t\n{MARKUP}svd" in page.inner_text("#conversion")
    assert page.get_attribute("#size .label >> nth=-1", "title").startswith(MARKUP)
    page.fill("#search", f"{MARKUP}CONV")
    assert page.locator(f"{ROWS} td:nth-child(2)").all_inner_texts() == ["tf.Conv2D"]


def test_the_policy_lets_nothing_else_load_or_run(opened):
    tflower.convert(classifier(), "a.tflite", report="page.html")
    planted = '<script>document.title = "ran"</script><img src="other.png"></body>'
    Path("page.html").write_text(Path("page.html").read_text().replace("</body>", planted))
    page, complaints = opened()
    assert page.title() == "a.tflite - tflower"
    assert page.inner_text("#count") == "3 of 3 ops"
    assert len(complaints) == 2
    assert all("Content Security Policy" in complaint for complaint in complaints)
    complaints.clear()


def test_the_charts_of_a_quantized_model(opened):
    samples = np.random.default_rng(0).normal(size=(2, 8, 8, 3)).astype(np.float32)
    report = tflower.convert(
        classifier(), "a.tflite", quantize="int8", calibration=samples, report="page.html"
    )
    page, _ = opened()
    noisiest = min((x for x in report.layers if x.snr is not None), key=lambda layer: layer.snr)
    assert f"{noisiest.snr:.1f} dB" in page.inner_text("#quantization .bars li >> nth=0")
    conv, dense = (bar.bounding_box()["width"] for bar in page.locator("#size rect").all()[:2])
    assert dense / conv == pytest.approx(20 / (108 + 16), abs=0.01)
    assert page.inner_text("#memory .shown").startswith("960 B at QUANTIZE")
    width = page.locator("#memory svg").bounding_box()["width"]
    page.hover("#memory svg", position={"x": width * 0.3, "y": 50})
    assert page.inner_text("#memory .shown") == "448 B at CONV_2D conv"

    colours = []
    page.set_viewport_size({"width": 340, "height": 700})
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        colours.append(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        assert page.evaluate("document.documentElement.scrollWidth") <= 340
    assert colours[0] != colours[1]


def test_2000_ops(opened):
    tflower.convert(chain(2000), "a.tflite", report="page.html")
    page, _ = opened()
    assert page.inner_text("#count") == "2,000 of 2,000 ops"
    assert page.locator(ROWS).count() == 300
    page.fill("#search", "cos block_187/")
    assert page.locator(f"{ROWS} td:first-child").all_inner_texts() == [
        str(number) for number in range(1871, 1880, 2)
    ]
    page.fill("#search", "no such node")
    assert page.is_visible("#no-match")
    page.click("#size .bars a")
    assert "head" in page.inner_text(".chosen")
    assert 0 < page.locator(".chosen").bounding_box()["y"] < page.viewport_size["height"]
    page.click("#ops th >> text=Weights")
    assert page.get_attribute(f"{ROWS} >> nth=0", "id") == "op-1999"
    page.click("#show-all")
    assert page.locator(ROWS).count() == 2000
