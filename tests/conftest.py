import os
import signal
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

os.environ.setdefault("OMP_NUM_THREADS", "1")  # tests already run one to a core
os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
# A shell's background jobs ignore Ctrl-C, which some tests press.
signal.signal(signal.SIGINT, signal.default_int_handler)

# No deadline: an example may be the one that compiles a kernel.
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of reference data that lies beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip(f"the reference data is not distributed with the project ({folder} is absent)")
    return folder


@pytest.fixture
def nets(tmp_path):
    """Three recurrent networks for spread, in one folder."""
    from tests import graphs  # it loads NumPy, which must find OMP_NUM_THREADS set

    return [
        graphs.network(tmp_path / "nets" / f"{name}.onnx", "spread", seed=seed, memory=True)
        for seed, name in enumerate("abc")
    ]


@pytest.fixture
def no_playtest(monkeypatch):
    """Imports leave out the episodes that they end with, which are tested elsewhere."""
    skipped = SimpleNamespace(notes=[])
    monkeypatch.setattr("arena.importing.network_importer.playtest", lambda *_: skipped)
