"""Calls the companion's memory tools in a scenario, and looks at what they left behind."""

import re


def next_prompt(world):
    return world.session(f"later-{next(world.ids)}", preset="companion").setup.prompt


def remember(turn, content, **more):
    reply = turn.call("remember", content=content, **more)
    assert reply.ok, reply.text
    return re.search(r"#\d+", reply.text)[0]


def organize(turn, action, **arguments):
    return turn.call("memory_organize", action=action, **arguments)


def on_disk(world, words):
    return [
        file.name
        for file in world.home.path.rglob("*")
        if file.is_file() and words.encode() in file.read_bytes()
    ]
