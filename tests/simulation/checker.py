"""Checks the product's promises against the log alone. It shares no logic with the deciders or the folds."""

from collections import Counter, defaultdict

import msgspec

DAY = 86_400_000_000
AWAY = DAY // 48

# The tool sets, reduced to the tools that the simulation calls.
READ = {"read", "alarm_set", "alarm_edit"}
RESEARCH = READ | {"web_fetch", "subagent", "send_message"}
SETS = {"read": READ, "research": RESEARCH, "coding": RESEARCH | {"bash", "write"}}
SETS["user-turn"] = SETS["coding"]  # An approval of a call from a human's own turn wakes with every tool.

NO_TURN_UNDER_PAUSE = "no unattended turn under a pause"


class Broken(AssertionError):
    def __init__(self, promise, detail):
        super().__init__(f"{promise}: {detail}")
        self.promise = promise


class Checker:
    """Reads a log, and passes each event to the method that is named after the event's type."""

    def __init__(self, log):
        self.log = log
        self.human_messages = set()
        self.paused = set()
        self.grants = {}
        self.triggers = {}
        self.fired = set()
        self.unheard = defaultdict(set)  # By trigger: the positions of the fires not yet delivered.
        self.notices = {}
        self.untouched = {}  # By session: the notice that opened its turn, until that turn calls a tool.
        self.wasted = set()  # Notices whose turn failed untouched, and that have not been refunded.
        self.follow_ons = {}
        self.parents = {}
        self.prompted = set()  # Sessions whose turn a human's prompt opened.
        self.heard = defaultdict(int)  # By root session: when its human last spoke.
        self.origins = {}  # By the position of a wake's notice: its grants. By a prompt's: None.
        self.steps = Counter()  # By origin.
        self.past_limit = Counter()  # Replies in a row that came past a limit, by origin and session.
        self.under_pause = Counter()  # Unattended replies in a row under a pause, by session.
        self.asked = {}
        self.passes = {}

    def check(self):
        for record in self.log.read():
            self.record = record
            if handler := getattr(self, self.record.event.type.replace(".", "_"), None):
                handler(**msgspec.to_builtins(self.record.event))
        self.expect(not self.wasted, "no reminder lost in silence", f"{self.wasted} were never tried again")
        lost = {trigger: fires for trigger, fires in self.unheard.items() if fires}
        self.expect(not lost, "delivered once", f"nobody heard of the fires {lost}")

    def expect(self, holds, promise, detail):
        if not holds:
            raise Broken(promise, f"{detail}, at {self.record}")

    def is_live(self, grant):
        return not grant["ended"] and self.record.time < grant["expires"]

    def session_opened(self, parent, **_):
        if parent:
            self.parents[self.record.session] = parent

    def root_of(self, session):
        return self.root_of(self.parents[session]) if session in self.parents else session

    def message_seen(self, message_id, sender, channel, **_):
        session = self.record.session
        if sender == "human" and session not in self.parents:
            self.human_messages.add(message_id)
        if sender == "human" and channel in ("prompt", "steer", "question"):
            self.heard[self.root_of(session)] = self.record.time
        if (sender, channel) == ("human", "prompt"):
            self.origins[self.record.position] = None
            self.prompted.add(session)
            self.under_pause.pop(session, None)  # A human may start new requests under a pause.
        if sender == "parent" and self.parents[session] in self.prompted:
            self.prompted.add(session)

    def turn_started(self, **_):
        self.prompted.discard(self.record.session)

    def should_be_held(self):
        """Whether the record's session is both paused and unattended."""
        session, root = self.record.session, self.root_of(self.record.session)
        attended = session in self.prompted and self.record.time < self.heard[root] + AWAY
        return bool(self.paused & {None, root}) and not attended

    def model_replied(self, usd, **_):
        """A request that was under way may still be answered. A root session also has its last step."""
        session, origin = self.record.session, self.record.cause
        self.under_pause[session] = self.under_pause[session] + 1 if self.should_be_held() else 0
        self.expect(self.under_pause[session] <= 1, NO_TURN_UNDER_PAUSE, "the model was asked again")

        grants = [self.heir_of(id) for id in self.origins.get(origin) or ()]
        past = any(
            self.steps[origin] >= (grant["steps"] or 1e9) or grant["spent"] >= (grant["usd"] or 1e9)
            for grant in grants
        )
        self.past_limit[origin, session] = self.past_limit[origin, session] + 1 if past else 0
        most = 1 if session in self.parents else 2
        self.expect(self.past_limit[origin, session] <= most, "no spend past a limit", "too many requests")
        self.steps[origin] += 1
        for grant in grants:
            grant["spent"] += usd or 0

    def work_continued(self, origin, grants, **_):
        self.steps[origin] = 0
        self.past_limit = Counter({key: n for key, n in self.past_limit.items() if key[0] != origin})
        for id in grants:
            self.grants[id]["spent"] = 0

    def work_resumed(self, notice, origin):
        grants = self.origins.get(origin, ())
        self.notices[notice] = {"fires": set(), "grants": grants or (), "open": True, "human": grants is None}

    def wakes_paused(self):
        self.paused.add(self.record.session)

    def wakes_resumed(self):
        self.paused.discard(self.record.session)
        self.under_pause.clear()

    def grant_bound(self, grant, message_id, terms, replaces, **_):
        self.expect(message_id in self.human_messages, "granted", "no human wrote that message")
        self.grants[grant] = {
            **terms,
            "session": self.record.session,
            "ended": False,
            "charges": {},
            "spent": 0,
        }
        if replaces and self.grants[replaces]["session"] == self.record.session:
            self.grants[replaces]["heir"] = grant

    def grant_extended(self, grant, expires):
        self.grants[grant]["expires"] = expires

    def grant_revoked(self, grant, **_):
        self.grants.get(grant, {})["ended"] = True

    grant_expired = grant_revoked

    def trigger_armed(self, trigger, grant, spec, **_):
        if trigger in self.triggers and self.triggers[trigger]["spec"] != spec:
            self.trigger_cancelled(trigger)
        self.triggers[trigger] = {"grant": grant, "spec": spec}

    def trigger_cancelled(self, trigger, **_):
        self.unheard[trigger].clear()
        for notice in self.notices.values():
            notice["fires"] = {fire for fire in notice["fires"] if fire[0] != trigger}
        self.fired = {fire for fire in self.fired if fire[0] != trigger}

    def trigger_fired(self, trigger, slot, **_):
        self.expect(
            (trigger, slot) not in self.fired, "one fire per due time", "this due time has fired before"
        )
        self.fired.add((trigger, slot))
        self.unheard[trigger].add(self.record.position)

    def wake_admitted(self, notice, activity, grants, **_):
        now, session = self.record.time, self.record.session
        needed = {self.triggers[each["trigger"]]["grant"] for each in activity}
        self.expect(needed == set(grants), "granted", "it is not charged to its triggers' grants")
        self.expect_permission(grants)
        for grant in map(self.grants.get, grants):
            self.expect(grant["session"] == session, "granted", "the grant is another session's")
            earlier = grant["charges"].values()
            today = [time for time in earlier if now - DAY < time <= now]
            self.expect(len(earlier) < (grant["wakes"] or 1e9), "within budget", "no wake was left")
            self.expect(len(today) < (grant["wakes_per_day"] or 1e9), "within budget", "the day was full")
            self.expect(all(abs(now - time) >= grant["gap"] for time in earlier), "within budget", "too soon")
            grant["charges"][notice] = now
        self.notice_attached(notice, activity, grants=grants)

    def expect_permission(self, grants):
        self.expect(all(self.is_live(self.grants[id]) for id in grants), "granted", "its grant had ended")
        self.expect(not self.paused & {None, self.record.session}, "granted", "wakes were paused")

    def notice_attached(self, notice, activity, grants=(), **_):
        fires = {
            (each["trigger"], fire)
            for each in activity
            for fire in self.unheard[each["trigger"]]
            if each["first"] <= fire <= each["last"]
        }
        self.expect(len(fires) >= len(activity), "delivered once", "it repeats fires that were heard of")
        self.notices[notice] = {"fires": fires, "grants": grants, "open": True}

    def notice_repeated(self, notice, of):
        self.notices[notice] = {**self.notices[of], "fires": set(), "open": True}

    def notice_withdrawn(self, notice, **_):
        self.close(notice)
        for grant in self.notices[notice]["grants"]:
            self.grants[grant]["charges"].pop(notice, None)

    def wake_refunded(self, notice, grants, **_):
        self.expect(notice in self.wasted, "delivered once", "its turn had not failed untouched")
        self.wasted.remove(notice)
        for grant in grants:
            self.grants[grant]["charges"].pop(notice)
        for trigger, fire in self.notices[notice]["fires"]:
            self.unheard[trigger].add(fire)

    def notice_delivered(self, notice, limits, **_):
        self.close(notice)
        if any(notice in self.grants[id]["charges"] for id in self.notices[notice]["grants"]):
            self.untouched[self.record.session] = notice
        for trigger, fire in self.notices[notice]["fires"]:
            self.unheard[trigger].discard(fire)
        allowed = [self.grants[id]["follow_on_turns"] for id in self.notices[notice]["grants"]]
        if allowed:
            self.follow_ons[limits["origin"]] = max(allowed)
            self.origins[limits["origin"]] = self.notices[notice]["grants"]

    def close(self, notice):
        self.expect(self.notices[notice]["open"], "delivered once", "it was delivered or withdrawn before")
        self.notices[notice]["open"] = False

    def turn_ended(self, outcome, **_):
        notice = self.untouched.pop(self.record.session, None)
        if notice and outcome == "error":
            self.wasted.add(notice)

    def turn_followed_on(self, origin):
        if origin in self.follow_ons:
            self.follow_ons[origin] -= 1
            self.expect(self.follow_ons[origin] >= 0, "within budget", "no follow-on turn was left")

    def approval_answered(self, approval, answer, **_):
        if answer == "approved":
            self.passes[approval] = self.asked[approval]
        elif answer != "unanswered":
            self.passes.pop(approval, None)

    def approval_expired(self, approval, **_):
        self.passes.pop(approval, None)

    def gate_decided(self, call_id, tool, outcome, layer, rule, approval, screening, **_):
        self.untouched.pop(self.record.session, None)
        woken_by = call_id.partition("/")[0] if "/" in call_id else "human"
        if self.notices.get(woken_by, {}).get("human"):
            woken_by = "human"
        self.expect(outcome == "deny" or not self.should_be_held(), NO_TURN_UNDER_PAUSE, "a call went ahead")
        self.expect(rule != "human_leads" or woken_by == "human", "inside the grant", "no human led the turn")
        if outcome != "allow":
            self.asked[approval] = screening["fingerprint"]
        elif approval:
            held = self.passes.pop(approval, None)
            self.expect(held == screening["fingerprint"], "one use per pass", "no unused pass fits this call")
        elif layer == "host":
            # A human lifted the gate's objection before, and has now approved the host's question too.
            passes = (held.partition(":")[0] for held in self.passes.values() if ":" in held)
            self.expect(screening["fingerprint"] in passes, "one use per pass", "no question was approved")
        elif woken_by != "human" and tool != "wake_status":
            paid = self.notices[woken_by]["grants"] if woken_by != "scheduler" else ()
            live = [grant for grant in map(self.heir_of, paid) if self.is_live(grant)]
            named = any(tool in SETS[name] for grant in live for name in grant["tools"])
            self.expect(named, "inside the grant", f"{woken_by} does not allow {tool}")

    def heir_of(self, id):
        return self.heir_of(self.grants[id]["heir"]) if "heir" in self.grants[id] else self.grants[id]
