"""What a host's bridge and the service say to each other.

Every exchange is `POST /host/<route>` with a JSON body and the host's bearer token. The bridge finds
the service through the home: `service.json` has its `url`, `tokens/host` has the token, and a file
named `stopped` means that the user does not want it started. Every route may be retried. Anything but
a 200 carries `{"error": text}`, which the bridge shows. A 503 or no answer is an outage, in which a human's
turn goes on. After any other failure the call is denied.

    hello     Hello      -> Welcome     on load, and again after any outage
    goodbye   Goodbye    -> null        when the host exits, or unloads the bridge
    poll      Poll       -> Orders      always open; doubles as the heartbeat
    attach    Attach     -> Attached    before anything else about a session; parents first
    observe   Observe    -> null        the host's events, flushed to its disk first
    step      Step       -> Entry       before each model step; observe first
    gate      ToolCall   -> Reply       before each tool call, ours included; observe first
    tool      ToolCall   -> Reply       to run one of our tools
    command   Slash      -> Reply       to run one of our slash commands
    answer    Answer     -> Reply       after putting a Reply's question to the human
    asking    Asking     -> Wait        before the host puts a question of its own to the human
    answered  Answered   -> Reply       after that question was answered, or its time ran out
    wake      Ready      -> Wake        when a session named in Orders.wake is open and idle, or gone
    late      LateCalls  -> null        calls that the bridge settled alone, after an outage or a refusal
    dock      DockWanted -> Dock        while the host's page shows a session (commands/hosts/docks.py)
"""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from commands.decide.teaching import Reach
from commands.feature import Id
from commands.gate.tool_call import ToolCall as ToolCall
from eventstore.events.sessions import FORMAT_1_HOST
from projections.views.companion.vitals import Vitals

PROTOCOL_VERSION = 1
CARRYING_ROUTES = ("step", "gate")


class Hello(Struct):
    protocol: int
    bridge: Id  # New for each load of the plugin.
    host: Id  # The same for each run of one profile in one installation. A host wakes its own sessions.
    profile: Id
    version: Id  # The host's version.
    kind: Id = FORMAT_1_HOST  # Which adapter reads this host's events.
    started: int | None = None  # When the host's process began, in epoch milliseconds.


class ToolSchema(Struct):
    name: str
    description: str
    parameters: dict[str, Any]


class CommandHelp(Struct):
    name: str
    description: str
    hint: str


class Welcome(Struct):
    tools: list[ToolSchema]  # All of our tools. A Setup says which of them a session has.
    commands: list[CommandHelp]
    forward: Mapping[str, Sequence[str]]  # The event types to observe, and which fields of their data.
    carrying: Sequence[str] = CARRYING_ROUTES  # The routes whose bodies may also hold the field of Carried.


class Goodbye(Struct):
    bridge: Id
    unloaded: bool = False  # The host goes on running without the bridge.


class Poll(Struct):
    bridge: Id
    known: str = ""  # The digest of the last orders. The same ones are repeated after ten seconds.


class Cancel(Struct):
    session: str
    turn: int


class Orders(Struct):
    """What the bridge should do. Orders are worked out from the log, so a lost answer does no harm."""

    digest: str
    wake: list[str]  # Open each if this profile can, wait until it is idle, then call `wake`.
    cancel: list[Cancel]  # Cancel each turn if it is still running.


class Attach(Struct):
    bridge: Id
    session: Id
    created: int  # When the host created the session. It tells a reused id from the removed session.
    start: int  # Where to begin if the session is new to us: past a fork's seed and any old history.
    parent: Id | None = None  # Only for a subagent. A user's fork is a root.
    cwd: str = ""
    preset: Id | None = None


class Setup(Struct):
    """The tools and the prompt that a session should have now. The bridge applies what changed."""

    tools: list[str]  # Our tools, registered for this agent alone.
    hidden: list[str]  # Tools of the host's to hide.
    only: list[str] | None = None  # If set, every host tool but these is hidden.
    prompt: str = ""  # A section of this agent's system prompt.
    credential: str = ""  # The name of the judge's key, to look up in the host's store.


class Attached(Struct):
    next_seq: int  # Forward from here.
    setup: Setup = field(name="outfit")


class HostEvent(Struct):
    session: Id
    seq: int | None  # The host's own number for the event, if it has one.
    time: int  # Epoch milliseconds.
    type: str
    data: dict[str, Any]  # The fields named in Welcome.forward, with strings cut at 32,000 characters.
    step: int = 0  # The step of its turn in which the event happened.
    # The background job that this event starts or reports on.
    job: Id | None = None


class Observe(Struct):
    """Events of all sessions, in the order that they happened. Repeats are dropped by their `seq`."""

    events: Annotated[list[HostEvent], Meta(max_length=200)]


class Carried(Struct):
    """Events that come in the body of another request, which saves a round trip. They are observed first."""

    events: Annotated[list[HostEvent], Meta(max_length=200)] = []


class Step(Struct):
    session: Id
    turn: int
    step: int
    messages: list[dict[str, Any]]  # The messages about to enter, as `{id, source, job}`.
    can_ask: bool = False  # A client that could answer a question is connected.
    vitals: Vitals | None = None  # For the companion, at a turn's first step.


class Message(Struct):
    """A user-role message from us, which the bridge marks as coming from its plugin."""

    id: str
    text: str
    summary: str
    form: Literal["notice", "snapshot"] = "notice"


class Entry(Struct):
    enter: bool  # False rejects the step, which ends the turn.
    add: list[Message]
    setup: Setup = field(name="outfit")
    drop: list[str] = []  # Ids of messages to leave out, where rejecting would lose a human's too.
    without_tools: bool = False  # Offer the model no tools in this step. The gate denies any that it calls.
    resumes: bool = False  # This step takes up work that a pause or a limit held.


class Slash(Struct):
    session: Id
    command_id: Id
    name: str
    input: str


class Question(Struct):
    """A question for the human of the root session.

    The bridge uses the host's approval prompt where that reaches them and `about` is a tool call,
    and a user question otherwise.
    """

    id: str
    about: Literal["call", "grant", "other"]
    session: str  # The root.
    title: str
    detail: str
    yes: str
    no: str
    timeout_seconds: float
    # The labels of further ways to say yes, by the Answer's `always`. A bridge may leave them out.
    always: dict[Reach, str] = {}


class Image(Struct):
    media_type: str
    data: bytes  # Base64 on the wire.


class Reply(Struct, omit_defaults=True):
    """For `gate`, `ok` lets the call run and `text` is the denial. A question postpones the reply.

    With `ok`, `text` may hold a warning for the model. A bridge that reports steps gets it there too.
    """

    ok: bool
    text: str = ""
    question: Question | None = None
    images: list[Image] = []
    setup: Setup | None = field(default=None, name="outfit")


class Answer(Struct):
    key: Id
    session: Id
    question: Id
    answer: Literal["yes", "no", "none"]  # `none`: nobody answered, or nobody could.
    always: Reach | None = None


class Asking(Struct):
    key: Id
    call: ToolCall  # The call that waits for the answer, as it was sent to `gate`.
    about: Literal["approval", "question"]  # An approval takes a yes or a no, and a question any answer.
    topic: str  # What is asked for, in words that stay the same when the call is repeated.
    text: str


class Wait(Struct):
    question: str | None  # The id to answer under. None: the human has approved this already, so don't ask.
    timeout_seconds: float = 0


class Answered(Answer):
    words: str = ""  # What the human chose or wrote, if that was more than a yes or a no.


class Ready(Struct):
    session: Id
    gone: Literal["removed", "archived"] | None = None


class Wake(Struct):
    """The notice that should open a turn now, if any.

    It is repeated, with the same id, until its arrival has been observed. So observe first,
    and take a stranded copy out of the inbox before queueing it.
    """

    notice: Message | None


class LateCall(Struct):
    call: ToolCall
    time: int  # Epoch milliseconds.
    allowed: bool
    refused: bool = False  # There was no outage: the service refused the request, or failed on it.


class LateCalls(Struct):
    calls: Annotated[list[LateCall], Meta(max_length=200)]


class Pinged(Struct):
    """For `doctor`: whether a bridge opened another poll when its last one was ended."""

    host: str
    profile: str
    version: str
    answered: bool
