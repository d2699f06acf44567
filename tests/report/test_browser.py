import pytest

from arena import open_results, run_tournament
from arena.report.build import write_report
from arena.scenario import scenario_from_dict
from tests.report.conftest import HOSTILE
from tests.tournament.players import always

NAMES = """const cells = document.querySelectorAll('.leaderboard tbody tr:not([hidden]) th');
    return [...cells].map(cell => cell.textContent)"""
SPILLS = "return document.documentElement.scrollWidth > document.documentElement.clientWidth"


def visit(browser, page):
    browser.get(page.as_uri())
    assert browser.get_log("browser") == []
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0


@pytest.mark.parametrize("width", [1280, 500])
def test_names_stay_text_and_the_page_fits(browser, hostile, width):
    browser.set_window_size(width, 900)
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
    browser.set_window_size(1280, 900)
    visit(browser, page)
    assert page.stat().st_size < 1 << 20
    assert len(browser.execute_script(NAMES)) == 200
    assert not browser.execute_script(SPILLS)
    assert "was a Python object" in browser.find_element("id", "episodes-1").text

    height = browser.execute_script("return document.body.scrollHeight")
    assert height < 7000
    button = browser.find_element("css selector", "#board-1 button")
    assert button.text == "Show all 200 rows"
    button.click()
    assert browser.execute_script("return document.body.scrollHeight") > height + 5000
    browser.find_element("id", "filter").send_keys("ant-12")
    assert len(browser.execute_script(NAMES)) == 10
