"""The built site in a real browser with no network. Run `make book` first."""

import json
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup
from ledger import chapters, read_ledger
from playwright.sync_api import expect, sync_playwright
from sphinx_external_toc.parsing import parse_toc_yaml

ROOT = Path(__file__).resolve().parents[2]
SITE = ROOT / "_build" / "html"
PAGES = list(parse_toc_yaml(ROOT / "_toc.yml"))
ORIGIN = "http://book.test"  # never looked up: requests for it are answered from the folder
PHONE = {"width": 360, "height": 740}
PATIENCE = 120_000  # milliseconds: other tests share the processor

expect.set_options(timeout=PATIENCE)

pytestmark = pytest.mark.skipif(not SITE.exists(), reason="the site is not built: run `make book`")

FAULTS = r"""async () => {
  await window.MathJax?.startup?.promise;
  const prose = document.querySelector("article").cloneNode(true);
  prose.querySelectorAll("pre, code, script, svg, mjx-container").forEach((e) => e.remove());
  const all = (selector) => [...document.querySelectorAll(selector)];
  const described = (image) => image.alt && !/\.(png|svg)$/.test(image.alt);
  return [
    ...(prose.textContent.match(/.{0,20}(\\[a-zA-Z([]|\$|\{[a-z:]+\}`).{0,20}/g) ?? [])
      .map((text) => `raw TeX or markup: ${text}`),
    ...all("mjx-merror, mjx-container [style*='color: red'], mjx-container [fill='red']")
      .map((e) => `formula error: ${e.closest("mjx-container").textContent}`),
    ...all("img").filter((e) => !e.naturalWidth).map((e) => `broken image: ${e.src}`),
    ...all("img").filter((e) => !described(e)).map((e) => `no alt text: ${e.src}`),
    ...all(".slider-figure:not(:has(.slider-group))").map(() => "slider not drawn"),
    ...(document.documentElement.scrollWidth > window.innerWidth ? ["sideways scroll"] : []),
  ];
}"""


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("the site's test needs Chromium, and there is none on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def failures():
    return []


@pytest.fixture
def page(browser, failures):
    def answer(route):
        file = SITE / unquote(urlsplit(route.request.url).path).lstrip("/")
        if route.request.url.startswith(ORIGIN) and file.is_file():
            route.fulfill(path=file)
        else:
            failures.append(f"not in the site: {route.request.url}")
            route.abort()

    with browser.new_context(viewport=PHONE, offline=True) as context:
        context.route("**/*", answer)
        context.set_default_timeout(PATIENCE)
        page = context.new_page()
        page.on("pageerror", lambda error: failures.append(f"script error: {error}"))
        yield page


@pytest.mark.parametrize("name", PAGES)
def test_a_page_shows_whole_on_a_phone(page, failures, name):
    page.goto(f"{ORIGIN}/{name}.html")
    assert page.evaluate(FAULTS) + failures == []


def test_each_kind_of_fault_would_be_noticed(page):
    page.goto(f"{ORIGIN}/notebooks/smu/mixtures.html")
    assert page.evaluate(FAULTS) == []
    for html, fault in [
        (r"<p>\alpha</p>", "raw TeX"),
        (r"<p class='math'>\(\nosuchmacro\)</p>", "formula error"),
        (r"<p class='math'>\(x^2^3\)</p>", "formula error"),
        ("<img src='none.png' alt='gone'>", "broken image"),
        ("<img>", "no alt text"),
        ("<div class='slider-figure'></div>", "slider not drawn"),
        ("<p style='width: 900px'>wide</p>", "sideways scroll"),
    ]:
        plant = """(html) => {
          document.querySelector("article").innerHTML = html;
          document.querySelectorAll("article, .bd-article-container")
            .forEach((e) => (e.style.overflow = "visible"));
          return MathJax.typesetPromise();
        }"""
        page.evaluate(plant, html)
        assert any(fault in found for found in page.evaluate(FAULTS)), html


def test_the_menu_leads_to_a_chapter(page):
    page.goto(f"{ORIGIN}/{PAGES[0]}.html")
    link = page.locator(".bd-docs-nav").get_by_role("link", name="Computing the MLE")
    expect(link).not_to_be_in_viewport()
    page.locator(".primary-toggle:visible").click()
    link.click()
    expect(page.locator("article h1")).to_contain_text("Computing the MLE")


def test_search_finds_a_chapter(page):
    page.goto(f"{ORIGIN}/{PAGES[0]}.html")
    page.locator(".search-button__button:visible").last.click()
    page.keyboard.type("taut string")
    page.keyboard.press("Enter")
    page.wait_for_url("**/search.html*")
    page.locator("#search-results").get_by_role("link", name="Grenander").first.click()
    expect(page.locator("article h1")).to_contain_text("Grenander")


def test_a_solution_opens_on_a_click(page):
    page.goto(f"{ORIGIN}/notebooks/smu/grenander.html")
    solution = page.locator(".solution").first
    text = solution.get_by_text("The blocks")
    solution.scroll_into_view_if_needed()
    expect(text).not_to_be_in_viewport()
    solution.locator(".admonition-title").click()
    text.scroll_into_view_if_needed()
    expect(text).to_be_in_viewport()


def test_a_slider_redraws_its_figure(page):
    page.goto(f"{ORIGIN}/notebooks/smu/grenander.html")
    figure = page.locator(".slider-figure").first
    curve, rail = (
        figure.locator(".scatterlayer .js-line").first,
        figure.locator(".slider-rail-touch-rect"),
    )
    before = curve.get_attribute("d")
    rail.click(position={"x": rail.bounding_box()["width"] - 3, "y": 5})
    expect(curve).not_to_have_attribute("d", before)
    expect(figure).to_contain_text("n = 100000")


def test_every_link_inside_the_site_leads_somewhere():
    soups = {path: BeautifulSoup(path.read_bytes(), "html.parser") for path in SITE.rglob("*.html")}
    ids = {path: {tag["id"] for tag in soup.select("[id]")} for path, soup in soups.items()}
    broken = []
    for path in (SITE / f"{name}.html" for name in PAGES):
        for link in (urlsplit(tag["href"]) for tag in soups[path].select("a[href]")):
            target = (path.parent / unquote(link.path)).resolve() if link.path else path
            found = target.is_file() and (
                not link.fragment or unquote(link.fragment) in ids[target]
            )
            if not link.scheme and not found:
                broken.append((path.name, link.geturl()))
    assert broken == []


@pytest.mark.parametrize("path", chapters(ROOT), ids=lambda path: path.stem)
def test_a_chapter_can_be_downloaded_and_says_how_to_install(path):
    name = path.relative_to(ROOT)
    assert (SITE / "_sources" / name).read_bytes() == path.read_bytes()
    html = (SITE / name).with_suffix(".html").read_text(encoding="utf-8")
    assert f"_sources/{name.as_posix()}" in html
    assert re.search(r'book/running\.html"><span class="doc">without one', html)


def test_the_site_has_the_ledger_and_the_library():
    assert json.loads((SITE / "ledger.json").read_text()) == [
        e._asdict() for e in read_ledger(ROOT)
    ]
    (wheel,) = SITE.glob("*.whl")
    assert "densitylab/datasets/data/golub_pvalues.csv" in zipfile.ZipFile(wheel).namelist()


def test_launch_buttons_appear_only_when_the_repository_is_named(tmp_path):
    assert "mybinder.org" not in (SITE / "notebooks" / "tour.html").read_text(encoding="utf-8")
    for name in ("book", "lib", "notebooks"):
        shutil.copytree(ROOT / name, tmp_path / name)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / "_toc.yml").write_text("root: book/running\nentries:\n- file: notebooks/tour")
    setting = "public_repository: https://github.com/OWNER/NAME"
    config = re.sub("public_repository:.*", setting, (ROOT / "_config.yml").read_text())
    (tmp_path / "_config.yml").write_text(config)
    build = "from jupyter_book.cli.main import main; main()"
    subprocess.run(
        [sys.executable, "-c", build, "build", tmp_path], check=True, capture_output=True
    )
    html = (tmp_path / "_build/html/notebooks/tour.html").read_text(encoding="utf-8")
    assert "mybinder.org/v2/gh/OWNER/NAME/main?urlpath=lab/tree/notebooks/tour.ipynb" in html
    assert "colab.research.google.com/github/OWNER/NAME/blob/main/notebooks/tour.ipynb" in html


def secret_blocks():
    pattern = re.compile(r"# BEGIN (SOLUTION|HIDDEN TESTS)\n(.*?)# END \1", re.DOTALL)
    for path in (ROOT / "notebooks" / "assignments").glob("*.ipynb"):
        for cell in json.loads(path.read_bytes())["cells"]:
            source, role = "".join(cell["source"]), cell["metadata"].get("nbgrader", {})
            yield from (block for _, block in pattern.findall(source))
            if cell["cell_type"] == "markdown" and role.get("solution"):
                yield source


def without_spaces(text):
    return "".join(text.split())


def readable_text(path):
    if path.suffix == ".ipynb":
        cells = json.loads(path.read_bytes())["cells"]
        return without_spaces("".join("".join(cell["source"]) for cell in cells))
    if path.suffix == ".html":
        return without_spaces(BeautifulSoup(path.read_bytes(), "html.parser").get_text())
    if path.suffix == ".whl":
        with zipfile.ZipFile(path) as wheel:
            return without_spaces(b"".join(map(wheel.read, wheel.namelist())).decode("latin-1"))
    return without_spaces(path.read_text(encoding="utf-8", errors="ignore"))


def test_the_site_has_the_student_copies_and_no_solution_or_hidden_test():
    blocks = list(map(without_spaces, secret_blocks()))
    sources = "".join(map(readable_text, (ROOT / "notebooks" / "assignments").glob("*.ipynb")))
    assert len(blocks) == 6 * 13
    assert all(block in sources for block in blocks)
    files = [path for path in SITE.rglob("*") if path.is_file() and "_static" not in path.parts]
    published = "".join(readable_text(path) for path in files if path.suffix != ".png")
    assert [block for block in blocks if block in published] == []
    assert len(list(SITE.glob("_downloads/*/*.ipynb"))) == 6
