import pytest

from tests.support.judge import KEY, FakeJudge


@pytest.fixture
def judge(monkeypatch):
    """The fake, and a key for it in the environment."""
    with FakeJudge() as judge:
        monkeypatch.setenv("TYPESAFE_BASE_URL", judge.url)
        monkeypatch.setenv("TYPESAFE_API_KEY", KEY)
        yield judge


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project").mkdir()
    return tmp_path / "project"


class Agent:
    """A session in the middle of a human's turn. Its commands are gated, and never run."""

    def __init__(self, world, project, id):
        self.world, self.project = world, project
        self.turn = world.session(id).human_says("tidy up")

    def call(self, tool, **options):
        """The decision. `reply` is then what the model hears, and `text` the decision's slots."""
        self.reply = self.turn.call(tool, **{"cwd": str(self.project), **options})
        record = self.world.records("gate.decided")[-1]
        self.text = self.world.runtime.log.text(record.position)
        return record.event

    def bash(self, command, **options):
        return self.call("bash", command=command, **options)

    def told(self):
        """All that the service has told it, up to its next step."""
        self.turn.step()
        return self.turn.added


@pytest.fixture
def agents(world, project):
    return lambda id: Agent(world, project, id)


@pytest.fixture
def agent(agents):
    return agents("chat")


@pytest.fixture
def configure(world):
    def configure(toml):
        world.configure(f"judge.deadline_seconds = 10\n{toml}")
        world.settle()
        assert world.service.problems() == []

    return configure


@pytest.fixture
def judged(judge, configure):
    """The fake, behind a service that will wait for it on a slow machine."""
    configure("")
    return judge
