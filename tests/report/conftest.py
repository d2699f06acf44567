import os
import shutil

import pytest

from arena import load_policy, run_tournament
from arena.report.build import write_report
from arena.scenario import scenario_from_dict
from tests import graphs

HOSTILE = ["<script>alert(1)</script>", "=1+1", "a_b%", "[red]", "$\\x$ | \x1b[2J"]


@pytest.fixture(scope="session")
def hostile(tmp_path_factory):
    """Entrants with awkward names, the first made for other rules; and their report."""
    folder = tmp_path_factory.mktemp("hostile")
    rules = {"family": "spread", "horizon": 2, "name": "<b>&amp;", "description": "<img src=x>"}
    scenario, entrants = scenario_from_dict(rules, "test"), []
    for seed, name in enumerate(HOSTILE):
        home = scenario if seed else "spread"
        entrants.append(
            load_policy(graphs.network(folder / "net.onnx", home, seed=seed, explains=True))
        )
        entrants[-1].name = name
    results = run_tournament(scenario, entrants, seeds=8, accuracy=True, out=folder, workers=1)
    write_report(results, episodes=True)
    return results


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    """Headless Chromium, with no network."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    driver = shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("the browser test needs chromium and chromedriver on PATH")
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    flags = """headless disable-gpu disable-quic no-first-run disable-background-networking
        disable-component-update disable-sync window-size=1280,900"""
    for flag in [*flags.split(), f"user-data-dir={tmp_path_factory.mktemp('profile')}"]:
        options.add_argument(f"--{flag}")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # Chromium will not start as root otherwise
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as session:
        session.set_network_conditions(offline=True, latency=0, throughput=0)
        yield session
