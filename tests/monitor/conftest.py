import pytest

from tests.monitor.scenes import film, restless_model


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("monitor") / "model"
    restless_model().save(folder)
    return folder


@pytest.fixture(scope="session")
def cameras(tmp_path_factory):
    """Two episodes of movement, filmed at different rates."""
    folder, script = tmp_path_factory.mktemp("cameras"), [("still", 2), ("moving", 2), ("still", 4), ("moving", 2)]
    return {name: film(folder / f"{name}.mp4", script, rate) for name, rate in (("door", 15), ("bed", 8))}


@pytest.fixture
def monitor(run, model, cameras):
    def command(*more, **sources):
        flags = [f"--camera={name}={source}" for name, source in (cameras | sources).items()]
        return run("monitor", model, *flags, "--log", "audit.jsonl", "--set", "Age=83", *more)

    return command
