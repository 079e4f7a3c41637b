"""A session on any of the three hosts, behind the few things that a story needs."""

import uuid
from contextlib import contextmanager

from tests.support.dsh import Web
from tests.support.hook_hosts import ANSWER_FIELD, Claude, Codex
from tests.support.model import bash, call
from tests.support.waiting import until


class Conversation:
    """A session that has full access. Its `id` is known once `send` has returned."""

    id = None

    def __init__(self, ledger, model):
        self.ledger, self.model = ledger, model

    def send(self, *replies, text=""):
        """The human types a prompt, to which the model gives these replies."""
        cue = new_cue()
        self.model.on(cue, *replies, once=True)
        self.type(f"{text} {cue}".strip())
        self.id = self.request_with(cue).session

    def say(self, *replies, text=""):
        """Like `send`, but waits until the turn has ended."""
        ended = len(self.events("turn.ended")) if self.id else 0
        self.send(*replies, text=text)
        return self.wait_for("turn.ended", ended + 1)

    def request_with(self, text):
        def found():
            return next((each for each in self.model.requests if text in each.text + each.asides), None)

        return until(found, f"the model to be told {text!r}")

    def result_with(self, text):
        return until(
            lambda: next((each for each in self.results if text in each), None), f"a result with {text!r}"
        )

    @property
    def results(self):
        """What the model was told of each of its calls."""
        return [text for each in self.model.requests if each.session == self.id for text in each.results]

    def events(self, kind, **fields):
        return self.ledger.events(kind, self, **fields)

    def wait_for(self, kind, count=1, **fields):
        return self.ledger.wait_for(kind, self, count, **fields)

    def grant(self, *terms):
        self.ledger.run("grant", "--session", self.id, *terms, typed="")

    def wake_with(self, *replies, **alarm):
        """The human asks for an alarm. The model gives these replies in the turn that it wakes."""
        note = new_cue()
        self.model.on(note, *replies, once=True)
        self.say(self.ours("alarm_set", note=note, **({"after_seconds": 2} | alarm)))
        return note


def new_cue():
    return f"cue{uuid.uuid4().hex[:10]}"


class OnDsh(Conversation):
    shell, ours = staticmethod(bash), staticmethod(call)

    def __init__(self, host, ledger, model):
        super().__init__(ledger, model)
        self.host, self._session = host, host.session(full_access=True)
        self.cwd, self.type = self._session.cwd, self._session.send

    def write(self, path, text):
        return call("write", file_path=str(path), content=text)

    def walk_away_from(self, question):
        """Nobody has the page open, so nothing is asked."""

    def wait_until_idle(self):
        until(lambda: all(turn.ending for turn in self._session.turns()), "the turn to end")

    def forge(self, words, *replies):
        """The model has these words open a turn, and gives these replies in it."""
        self.model.on("finished", *replies, session=self.id, once=True)
        self.say(bash(f"sleep 2; echo {words}", run_in_background=True))

    @contextmanager
    def granting(self, question):
        """The human is asked this during the block, and says yes at its end."""
        with self.host.human() as human:
            yield
            prompt = human.asked()
            assert question in prompt.text
            prompt.accept()


class InTerminal(Conversation):
    def __init__(self, host, ledger, model, *arguments, cwd=None):
        super().__init__(ledger, model)
        self.host, self.terminal = host, host.terminal(*(arguments or host.full_access), cwd=cwd)
        self.cwd, self.type = self.terminal.cwd, self.terminal.send
        self.shell, self.write, self.ours = host.shell, host.write, host.ours

    def walk_away_from(self, question):
        assert question in self.terminal.read_question()
        self.terminal.answer(ANSWER_FIELD, "Escape")

    def wait_until_idle(self):
        until(lambda: "to interrupt" not in self.terminal.screen(), "the turn to end")

    def forge(self, words, *replies):
        self.model.on(words, *replies, session=self.id, once=True)
        self.say(self.shell(self.host.prompting_itself(words)))

    @contextmanager
    def granting(self, question):
        yield
        assert question in self.terminal.read_question()
        self.host.choose_grant(self.terminal)


@contextmanager
def running_host(kind, ledger, model):
    """Yields the host, with wakeledger installed in it and serving."""
    if kind == "dsh":
        with Web(ledger.root, model, env=ledger.env) as host:
            yield ledger.attach(host)
    else:
        with {"claude": Claude, "codex": Codex}[kind](ledger, model) as host:
            host.install()
            yield host


@contextmanager
def conversation(host, ledger, model):
    if isinstance(host, Web):
        yield OnDsh(host, ledger, model)
    else:
        try:
            yield InTerminal(host, ledger, model)
        finally:
            host.close_all()
