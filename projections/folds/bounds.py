"""How much the folds keep in live state. These numbers are part of the log's format: never change one.

Recorded events refer to what was live when they were decided. With a smaller bound, a replay would have
dropped what a later event names. With a larger one, `replay --check` would decide differently.
`tests/projections/test_folding.py` pins every bound.
"""

# Jobs and wakes that a session remembers, so that a late report gets their authority.
MAX_JOBS = 64
MAX_WAKES_WITH_FOLLOW_ONS = 32

MAX_UNSEEN_PER_SESSION = 20  # Finished notices that no human has seen, and likewise turns.
MAX_ENDED_PER_SESSION = 10  # Ended grants, which stay to be shown and renewed.
MAX_CANCELLED = 10  # Triggers that a running session is told a human cancelled.
MAX_PARKED_GRANTS = 200  # Expired standing grants of parked sessions, which can still be renewed.
MAX_DELIVERY_IDS = 1000  # Of one webhook, to recognise a repeated delivery.

MAX_RUNNING_CALLS = 64  # Of one session. The end of a call that was dropped names no tool.
MAX_RECENT_TURNS = 5  # Of one session, kept for estimates even if a human has seen them.
MAX_WAITS_PER_TURN = 10  # Approvals and proposals that one turn left to a human.

MAX_WORK_PER_SESSION = 40  # Wakes and prompts whose use of their allowance is remembered.
MAX_HELD_REPORTS = 64  # On one piece of work.
MAX_RECENT_CALLS = 10  # The longest cycle of calls that counts as going in circles.

MAX_CHECKPOINTS_PER_TURN = 16  # Events about them, which a turn's summary shows.
MAX_UNTOLD_UNDOS = 200

MAX_DAYS = 31  # Daily tallies.
MAX_PAST_GRANTS = 50  # Tallies of grants that have left live state.

MAX_SESSIONS_WITH_SCRATCH = 100  # Root sessions whose own files are remembered.
MAX_MADE_PATHS = 256  # Of one such session.
MAX_RESTS = 32  # Of one such session. Older times between turns are merged.

MAX_TEAM_FILES = 100  # Projects whose `.wakeledger.toml` is remembered. Trust is kept apart from these.
MAX_WATCHED_CALLS = 20
