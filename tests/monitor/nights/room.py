"""Plays a night's script to the real Recorder, Identities and AuditLog, with a virtual clock and a simple broker."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path

from logipar.errors import InputError
from logipar.monitor.identities import Identities
from logipar.monitor.live_facts import LiveFacts
from logipar.monitor.log.writer import AuditLog
from logipar.monitor.recorder import Recorder, Run
from logipar.ruleset import Literal, RuleSet
from logipar.ruleset.parts import Alarm, Fact
from logipar.scene import Scene
from tests.conftest import FIRST_STARTER_RULES
from tests.monitor.nights import source
from tests.monitor.nights.disk import Damage, Disk, Killed, damage_a_byte
from tests.monitor.nights.script import FRAME_SECONDS, Answer, Night, Outage, Pause, Resume, Stretch
from tests.monitor.nights.transcript import Event, Moment, Request, Restart, Step

_POLICY = {
    "bed_exit": {"enabled": True, "between": ["21:00", "05:00"]},
    "not_back": {"enabled": True, "between": ["21:00", "05:00"], "delay": 400.0},
}


@cache
def run_of(*, has_sensors: bool) -> Run:
    rules = RuleSet.load(FIRST_STARTER_RULES)  # the oracle knows these by heart
    if has_sensors:
        facts = [
            Fact("on_mat"),
            Fact("carer", column="badge", equals=True),
            Fact("long_off_mat", held=Literal.parse("not on_mat"), seconds=120.0),
        ]
        bed_exit = rules.alarm("bed_exit")
        alarms = [
            replace(bed_exit, when=[*bed_exit.when, "not carer"]),
            rules.alarm("not_back"),
            Alarm("off_mat", nobody=["in_bed"], when=["long_off_mat"], priority="medium", delay=5.0),
        ]
        rules = replace(rules, facts=[*rules.facts, *facts], alarms=alarms)
    return Run(
        rules=rules,
        policy=_POLICY,
        room="bed7",
        fps=1 / FRAME_SECONDS,
        cameras={source.VIEW: "live"},
        columns={"badge": None} if has_sensors else {},
        timezone=UTC,
        has_broker=True,
    )


class Room:
    def __init__(self, night: Night, logs: Path) -> None:
        self.steps: list[Step] = []
        self.damage: Damage | None = None
        self.counts: Counter[str] = Counter()  # of what the steps do not show
        self._night = night
        self._logs = logs
        self._disk = Disk()
        self._world = night.stretches[0].world
        self._time = 0.0
        self._clock_error = 0.0
        self._clock_step = 0.0
        self._recorded: dict[str, Event] = {}
        self._outbox: list[Event] = []
        self._log: AuditLog | None = None

    def play(self) -> None:
        with self._disk.mounted():
            try:
                with self._step(Step(time=self._time)):
                    self._start()
                for stretch in self._night.stretches:
                    self._play_stretch(stretch)
                with self._step(Step(time=self._time)):
                    self._recorder.stop()
            finally:
                self._end_process()

    def _play_stretch(self, stretch: Stretch) -> None:
        self._world = stretch.world
        self._disk.state = stretch.world.disk
        self._clock_error += stretch.clock_step
        self._clock_step = stretch.clock_step
        self.counts.update(self._tracker.confuse(stretch))
        requests = list(stretch.requests)
        if stretch.outage:
            if stretch.outage.cut:
                self._play_until_cut(stretch.outage, requests)
            self._restart(stretch.outage)
        for gap in stretch.gaps:
            self._moment(gap)
            while requests:
                self._request(requests.pop(0))

    def _play_until_cut(self, outage: Outage, requests: list[Answer | Pause | Resume]) -> None:
        """If too little is written in a few frames, the kill comes after them."""
        self._disk.cut = outage.cut
        for _ in range(3):
            self._moment(FRAME_SECONDS)
            while requests and not self.steps[-1].was_cut:
                self._request(requests.pop(0))
            if self.steps[-1].was_cut:
                return

    def _restart(self, outage: Outage) -> None:
        self._disk.cut = None
        if outage.is_planned:
            with self._step(Step(time=self._time)):
                self._recorder.stop()
        self._end_process()
        self._time += outage.seconds
        self._clock_error += outage.clock_step
        spoilt = []
        if outage.damage_at is not None:
            self.damage = damage_a_byte(self._logs, outage.damage_at)
            spoilt = self.damage.events
        self._disk.cut = outage.restart_cut
        with self._step(Restart(time=self._time, outage=outage, spoilt=spoilt)) as restart:
            self._start()
        self._disk.cut = None
        if restart.was_cut:
            self.steps.pop()
            self._end_process()
            with self._step(replace(restart, was_cut=False)):
                self._start()
            self.counts["kill during a restart"] += 1

    def _start(self) -> None:
        run = run_of(has_sensors=self._night.has_sensors)
        self._log = AuditLog.in_folder(self._logs, run.rules)
        recorder = self._recorder = Recorder(run, self._log, self._announce, now=self._clock)
        self._began = self._time
        self._tracker = source.Tracker()
        self._identities = Identities()
        recorder.start()
        # As a ward's room does it.
        in_alarm = {condition.person for condition in recorder.alarms.conditions}
        people = [person for person in recorder.people if person.id in recorder.decider.people]
        named_by_alarms = [alarm.person for alarm in recorder.alarms.open.values() if alarm.person]
        self._identities.begin(people, in_alarm, max([*recorder.decider.people, *named_by_alarms], default=0))

    def _end_process(self) -> None:
        self._outbox = []
        if self._log:
            self._log.close()
        self._log = None

    def _moment(self, gap: float) -> None:
        world = self._world
        passed = gap if self._recorder.decision else 0.0
        self._time += passed
        tracked = self._tracker.people(world, passed)
        people = self._identities.follow(tracked, [source.VIEW] if world.is_legible else [], passed)
        facts, cells, stale = source.sensor_readings(world) if self._night.has_sensors else ({}, {}, [])
        scene = Scene(source.room_facts(world), people).with_facts(facts)
        seen = LiveFacts(scene, {source.VIEW: "unreachable"} if world.is_camera_lost else {})
        moment = Moment(
            time=self._time,
            world=world,
            clock=self._clock(),
            clock_step=self._clock_step,
            who={person.id: source.who_is(person) for person in people},
            refusals={self._disk.has_refused},
        )
        self._clock_step = 0.0
        with self._step(moment):
            self._recorder.moment(self._time - self._began, seen, columns=cells, stale=stale)
        moment.refusals.add(self._disk.has_refused)

    def _request(self, request: Answer | Pause | Resume) -> None:
        asked = self._alarm_to_answer(request) if isinstance(request, Answer) else request
        with self._step(Request(time=self._time, asked=asked)) as step:
            try:
                if isinstance(asked, Pause):
                    self._recorder.pause(by="board", who="Ann", minutes=asked.minutes, all=asked.all)
                elif isinstance(asked, Resume):
                    self._recorder.resume(by="board", who="Ann")
                else:
                    self._recorder.acknowledge(asked, by="board", who="Ann")
            except InputError:
                step.was_refused = True

    def _alarm_to_answer(self, answer: Answer) -> str:
        events = self._recorded.values()
        answered = [event["alarm"] for event in events if event["event"] == "acknowledged"]
        waiting = [event["id"] for event in events if event["event"] == "alarm" and event["id"] not in answered]
        choices = {"newest": waiting[-1:], "oldest": waiting[:1], "answered": answered[-1:], "all": ["all"]}
        return next(iter(choices.get(answer.which, [])), "no-such-alarm")

    @contextmanager
    def _step(self, step: Step) -> Iterator[Step]:
        self.steps.append(step)
        try:
            yield step
        except Killed as kill:
            step.was_cut = True
            self.counts["torn line"] += kill.has_torn_a_line
            for event in kill.events:
                self._record(event)
        if not (step.was_cut or self._world.is_broker_down):
            step.paged += self._outbox
            for event in self._outbox:
                self._recorder.delivered(event["id"])
            self._outbox = []

    def _announce(self, event: Event) -> None:
        self._record(event)
        self._outbox.append(event)

    def _record(self, event: Event) -> None:
        if event["id"] not in self._recorded:
            self._recorded[event["id"]] = event
            self.steps[-1].events.append(event)

    def _clock(self) -> datetime:
        return self._night.start + timedelta(seconds=self._time + self._clock_error)
