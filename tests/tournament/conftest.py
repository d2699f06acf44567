import pytest

from tests import graphs


@pytest.fixture
def nets(tmp_path):
    """Three recurrent networks for spread, in one folder."""
    return [
        graphs.network(tmp_path / "nets" / f"{name}.onnx", "spread", seed=seed, memory=True)
        for seed, name in enumerate("abc")
    ]
