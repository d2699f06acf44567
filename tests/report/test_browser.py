import base64
import shutil
import subprocess

import pytest

from arena import open_results, run_tournament
from arena.report.build import write_report
from arena.report.leaderboard import leaderboard_texts
from arena.scenario import scenario_from_dict
from tests.report.conftest import HOSTILE, Chromium
from tests.tournament.players import always

NAMES = """const cells = document.querySelectorAll('.leaderboard tbody tr:not([hidden]) th');
    return [...cells].map(cell => cell.textContent)"""
SPILLS = "return document.documentElement.scrollWidth > document.documentElement.clientWidth"


def visit(browser, page):
    Chromium(browser).visit(page, 1280)
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0


def test_names_stay_text_and_the_page_fits(browser, hostile):
    visit(browser, hostile.folder / "report/index.html")
    assert set(browser.execute_script(NAMES)) > {f"{HOSTILE[0]} †", *HOSTILE[1:-1]}
    assert browser.title.startswith("<b>&amp;")
    assert len(browser.find_elements("css selector", "script, img")) == 1
    assert len(browser.find_elements("css selector", ".predictions tbody tr")) == 25
    assert not browser.execute_script(SPILLS)


def test_videos_play_offline(browser, hostile):
    visit(browser, hostile.folder / "report/index.html")
    played = browser.execute_async_script(
        """const videos = [...document.querySelectorAll('video')];
        Promise.all(videos.map(v => v.play().then(() => v.duration))).then(arguments[0])"""
    )
    assert len(played) == 4
    assert min(played) > 1


def test_two_hundred_entrants_stay_readable(browser, tmp_path):
    scenario = scenario_from_dict({"family": "spread", "horizon": 1}, "short")
    entrants = [always(index % 5, f"entrant-{index:03}") for index in range(200)]
    run_tournament(scenario, entrants, seeds=2, out=tmp_path, workers=1)
    page = write_report(open_results(tmp_path))
    visit(browser, page)
    assert page.stat().st_size < 1 << 20
    assert len(browser.execute_script(NAMES)) == 200
    assert not browser.execute_script(SPILLS)
    assert "was a Python object" in browser.find_element("id", "episodes-1").text

    height = browser.execute_script("return document.body.scrollHeight")
    assert height < 8000
    button = browser.find_element("css selector", "#board-1 button")
    assert button.text == "Show all 200 rows"
    button.click()
    assert browser.execute_script("return document.body.scrollHeight") > height + 5000
    browser.find_element("id", "filter").send_keys("ant-12")
    assert len(browser.execute_script(NAMES)) == 10


@pytest.fixture(params=["chromium", "firefox"])
def either(request):
    return request.getfixturevalue(request.param)


def test_a_phone_shows_the_filter_and_every_score_without_scrolling_sideways(either, wide):
    either.visit(wide[1], 390)
    edges = either.evaluate(
        """[...document.querySelectorAll('#filter, .leaderboard .score, .verdict')]
        .map(each => [each.getBoundingClientRect().left, each.getBoundingClientRect().right])"""
    )
    assert len(edges) == 14
    assert all(0 <= left < right <= 390 for left, right in edges)
    assert not either.evaluate(SPILLS.removeprefix("return "))


@pytest.mark.parametrize(
    ("typed", "left"),
    [("MAPPO", ["mappo"]), ("mapp", ["mappo", "mappo-am"]), ("mappo, -am", ["mappo", "mappo-am"])],
)
def test_the_filter_picks_whole_names_alone(either, wide, typed, left):
    either.visit(wide[1], 1280)
    names = either.evaluate(
        f"""(filter.value = '{typed}', filter.dispatchEvent(new Event('input')),
        [...document.querySelectorAll('.leaderboard tbody tr:not([hidden]) th')]
        .map(cell => cell.textContent))"""
    )
    assert sorted(names) == left


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext on PATH")
def test_a_sheet_of_a4_holds_every_column_whole(either, wide):
    results, page = wide
    either.visit(page, 1280)
    pdf = base64.b64decode(either.print_a4())
    printed = subprocess.run(["pdftotext", "-layout", "-", "-"], input=pdf, capture_output=True)
    lines = [" ".join(line.split()) for line in printed.stdout.decode().splitlines()]
    assert any(line.startswith('"family":') for line in lines)  # the scenario, unfolded
    (text,) = leaderboard_texts(results.summary)
    for row in text.leaderboard().rows:
        assert any(line.endswith(" ".join(row[4:])) for line in lines)
    for row in text.cross_play(margins=False).rows:
        for part in (row[1:7], row[7:]):
            assert any(line.endswith(" ".join(part)) for line in lines)
