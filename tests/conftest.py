import pytest
from hypothesis import HealthCheck, settings
from support import topic_sentences

from csg import _kernels, walkthrough

settings.register_profile(
    "csg", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("csg")


@pytest.fixture(params=_kernels.machine.instruction_sets())
def simd(request, monkeypatch):
    """Runs the test on each instruction set that this CPU has."""
    monkeypatch.setattr(_kernels, "simd", _kernels.load(request.param))
    return _kernels.simd


@pytest.fixture(scope="session")
def worked():
    return walkthrough.example()


@pytest.fixture(scope="session")
def sentences():
    return topic_sentences(6000)


@pytest.fixture(scope="session")
def text_file(sentences, tmp_path_factory):
    path = tmp_path_factory.mktemp("text") / "topics.txt"
    path.write_text("".join(" ".join(sentence) + "\n" for sentence in sentences))
    return path


@pytest.fixture
def _home(tmp_path, monkeypatch):
    """Makes ~ mean tmp_path."""
    for name in "HOME", "USERPROFILE":
        monkeypatch.setenv(name, str(tmp_path))
