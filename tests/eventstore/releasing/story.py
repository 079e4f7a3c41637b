"""A story in which every type of event happens. Each chapter takes the world and the project's folder."""

import asyncio
import re
from contextlib import contextmanager
from zoneinfo import ZoneInfo

import httpx
import msgspec

from commands.companion.aiyayi.folder import read_folder
from commands.gate.judge.keys import store_key
from commands.hosts import protocol
from commands.service.app import build_app
from commands.service.auth import Auth
from tests.support.aiyayi import FILES, write_files
from tests.support.judge import KEY
from tests.support.memory import organize, remember
from tests.support.notifying import Ntfy, ScenarioPhone, webhook
from tests.support.outcomes import say, settle, shell, use
from tests.support.scenario import standing_alarm
from tests.support.waiting import PATIENCE_SECONDS
from tests.support.working import work


@contextmanager
def background(world):
    """Run the watchers and the workers. Yields a function that waits for one more event of a type."""

    async def start():
        return asyncio.create_task(world.service.run_background())

    async def until(type):
        async with asyncio.timeout(PATIENCE_SECONDS):
            while not any(record.position > began for record in world.records(type)):
                await world.runtime.changed(0.05)

    began, task = world.runtime.state.position, world.run(start())
    try:
        yield lambda type: world.run(until(type))
    finally:
        task.cancel()
        world.run(asyncio.wait([task]))


def reminders(world, project):
    chat = world.session("reminders")
    with chat.human_says("Remind me to stretch, twice") as turn:
        turn.call("alarm_set", note="stretch", after_seconds=60)
        turn.call("alarm_set", note="stretch again", after_seconds=3 * 86_400)
    with chat.woken(minutes=1) as turn:
        turn.end("error", error={"message": "The provider is overloaded."})
    with chat.woken(minutes=10) as turn:
        turn.end("interrupted")
    world.settle()
    world.act("ack", session="reminders")


def a_night_of_work(world, project):
    chat = standing_alarm(world, "coding", "ci", note="Fix the build", after_seconds=60)
    with background(world) as until:
        with chat.woken(minutes=1) as turn:
            shell(turn, "make test", "1 failed", exits=2, cwd=str(project))
            (project / "cart.py").write_text("TOTAL = 2\n")
            shell(turn, "shipit", cwd=str(project))
            shell(turn, "make slow", job="j1", run_in_background=True, cwd=str(project))
            turn.call("report", status="needs_you", note="The fix is ready to deploy.")
            say(turn, "I fixed the total.")
        until("checkpoint.compared")
        settle(chat, "j1")
        chat.job_finishes("j1").end()
        world.act("undo", session="ci", confirm=world.act("undo", session="ci").ids[0])
        until("undo.finished")
    world.act("ack", session="ci")


def a_limit(world, project):
    world.cwd = "/"  # Too broad for a checkpoint.
    chat = standing_alarm(world, "coding steps=2", "busy", note="Tidy up", after_seconds=60)
    with chat.woken(minutes=1) as turn:
        shell(turn, "make docs", job="j2", run_in_background=True)
        work(turn, lambda n: use(turn, "read", file_path=f"notes-{n}.md"))
    chat.job_finishes("j2").end()
    world.act("continue", session="busy")
    world.settle()
    world.cwd = "/project"


def teaching(world, project):
    (project / ".wakeledger.toml").write_text('[shell.relax]\ndelete-tree = ["rm -rf site"]\n')
    store_key(world.home, world.runtime.settings.judge, KEY)
    with world.session("lessons", preset="minimal").human_says("Clean up") as turn:
        shell(turn, "export STAGE=test; ./clean", cwd=str(project))
        shell(turn, "shipit --now", human="yes", cwd=str(project))
        shell(turn, "shipit --later", cwd=str(project))
    world.act("reject", all=True)
    world.act("trust", folder=str(project), digest=world.act("trust", folder=str(project)).ids[0])
    world.act("revoke", grant=world.act("allow", command="shipit --canary", cwd=str(project)).ids[0])


def a_phone(world, project):
    with Ntfy(project.parent) as server, webhook() as hook:
        phone = ScenarioPhone(world, server)
        chat = standing_alarm(world, "read", "phone", note="Publish the notes", after_seconds=60)
        with chat.woken(minutes=1) as turn:
            shell(turn, "touch published")
        phone.tap(phone.after("call")[-1], "Approve")
        phone.after()
        with chat.human_says("Look again every morning") as turn:
            turn.call("alarm_set", note="look", cron="0 7 * * *", tools=["coding"])
        phone.after()
        world.act("confirm", grant=world.events("grant.proposed")[-1].grant)
        phone.after()
        failing = world.act("notify_add", url=f"json://{hook.address}").ids[0]
        hook.status = 500
        world.act("notify_test", channel=failing)
        for channel in (failing, phone.id):
            world.act("notify_remove", channel=channel)


def watches(world, project):
    world.session("watches")
    (project / "status").write_text("running\n")

    def watch(**what):
        return world.act("watch", session="watches", **what)

    async def deliver(path):
        app = Auth(build_app(world.service, world.host, stop=None), world.home, port=1)
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://127.0.0.1") as http:
            await http.post(path, content=b'{"build": "green"}')

    hook = watch(webhook=True)
    path = re.search(r"/hooks/\S+", hook.text)[0]
    world.run(deliver(path))
    world.act("webhook_secret", trigger=hook.ids[0], secret="the-senders-secret")
    world.run(deliver(path))
    watch(path=str(project / "status"))
    watch(command="cat status", cwd=str(project), every_seconds=0.05)
    with background(world) as until:
        until("check.noted")
        (project / "status").write_text("passed\n")
        until("files.changed")
        until("check.fired")
    world.settle()


def a_room(world, project):
    chat = world.session("room")
    world.act("room_add", session="room", room="lobby", mode="inject")
    with background(world) as until:
        world.technocore.post("lobby", "Has anyone seen the release?")
        until("room.advanced")
    with chat.human_says("Any news?") as turn:
        turn.call("technocore_watch_read", room="lobby")
    for action in ("room_pause", "room_resume", "room_remove"):
        world.act(action, session="room", room="lobby")


def the_companion(world, project):
    files = FILES | {"presence.json": '{"lastVisitAt": 1790000000000}'}
    contents = read_folder(write_files(project.parent / "aiyayi", files), ZoneInfo("Asia/Shanghai"))
    world.act("import_aiyayi", **msgspec.to_builtins(contents))
    chat = world.session("companion", preset="companion")
    with chat.human_says("I sold the car, and the briefing is at eight. No, nine.") as turn:
        briefing = remember(turn, "Briefing at 8:00", keywords="morning news 简报")
        remember(turn, "Briefing at 9:00", replaces=briefing)
        organize(turn, "move", match=briefing, to="core")
        organize(turn, "forget", match=remember(turn, "Sold the car"))
        turn.call("update_state", content="We were planning the trip.")
        turn.call("wish", action="done", id=world.events("wish.added")[-1].wish)
        with turn.spawn("retriever", "Find the museum's hours", "companion-retriever") as child:
            use(child, "web_fetch", url="https://example.org/museum")
        turn.step(chat.message("It opens at ten.", "subagent-settled", senderSessionId="retriever"))
        held = remember(turn, "The museum opens at ten", core=True)
    world.act("memory_accept", entries=[int(held[1:])])


def days_go_by(world, project):
    chat = standing_alarm(world, "read days=1", "old", after_seconds=60)
    world.host_is_up = False
    world.jump(minutes=1)
    chat.admit()
    world.act("pause")
    world.settle()
    world.act("revoke", grant=world.events("grant.bound")[-1].grant)
    world.act("resume")
    chat.gone = "archived"
    chat.admit()
    world.host_is_up = True
    world.jump(days=2)
    with world.sessions["lessons"].human_says("I am back. Ship it") as turn:
        shell(turn, "shipit", cwd=str(project))
    world.jump(days=4)
    with world.sessions["lessons"].human_says("Try again") as turn:
        shell(turn, "shipit", cwd=str(project))
    world.send("goodbye", protocol.Goodbye("bridge"))


CHAPTERS = (
    reminders,
    a_night_of_work,
    a_limit,
    teaching,
    a_phone,
    watches,
    a_room,
    the_companion,
    days_go_by,
)
