"""Claims turns for the accounts that this process holds, and keeps their leases alive."""

import asyncio
import logging
import math
import time
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import replace

from bot.common.errors import StoreUnavailable
from bot.messages import Conversation, Incoming, Outcome
from bot.platform import Account, Surface
from bot.store import keys
from bot.store.inbox import CLAIM_BATCH, Claim, LeaseLost
from bot.store.store import Store
from bot.turn.services import Services
from bot.turn.turn import Decide
from bot.worker.adoption import Adoption
from bot.worker.job import Job
from bot.worker.timetable import Timetable
from bot.worker.watch import SOON_SECONDS, Watch

log = logging.getLogger(__name__)

_HEARTBEAT_SECONDS = 0.5  # also how soon a Stop pressed on another replica is noticed
_GRACE_SECONDS = 3.0  # after an outage, so that workers can renew the leases that ran out during it
_BUSY_JOBS = 50  # past this, turns are claimed one at a time, when the event loop is idle
_IDLE_PASS_SECONDS = 0.004  # an event loop that comes round this fast counts as idle
_IDLE_WAIT_SECONDS = 1.0
_CANCEL_SECONDS = 1.0  # a tool may ignore its cancellation


class Pool:
    def __init__(self, services: Services) -> None:
        self._settings = services.settings
        self._inbox = services.store.inbox
        self._for_jobs = replace(services, store=Store(services.store.database, patient=True))
        self._surfaces: dict[str, Surface] = {}  # by partition
        self.accounts: dict[str, str] = {}  # by platform
        self._watch = Watch(self._inbox, self._mark_due)
        self._timetable = Timetable(services.store.schedules, self._watch.changed)
        self._adoption = Adoption(self._inbox, self.wake)
        self._jobs: dict[str, Job] = {}  # by the turn's ref
        self._due: dict[str, None] = {}  # partitions to claim from, as an ordered set
        self._backlogged: dict[str, None] = {}  # partitions with work that has to wait
        self._woken = asyncio.Event()
        self._last_tries = asyncio.Lock()
        self._heartbeat_at = time.monotonic()
        self._outage_at = -math.inf
        self._draining = False
        services.metrics.running.set_function(lambda: len(self._jobs))

    def serve(self, surface: Surface, account: Account | None) -> None:
        self.accounts[surface.platform] = account.id if account else ""
        if account:
            self._adoption.add(surface.platform, account)
        for partition in keys.partitions(surface.platform):
            self._surfaces[partition] = surface
            self._watch.add(partition)

    def wake(self, where: Conversation) -> None:
        """Something has become due here."""
        self._watch.changed(keys.partition(where))

    def wake_soon(self, where: Conversation) -> None:
        """Something may be due here, if whoever made it so has died or never learned that it had."""
        self._watch.suspect(keys.partition(where))

    async def backlog(self, platform: str) -> tuple[int, float]:
        """As `Inbox.backlog`, for this process's account."""
        await self._watch.poll()
        partitions = [prefix for prefix in keys.partitions(platform) if not self._watch.is_empty(prefix)]
        return await self._inbox.backlog(partitions, self.accounts.get(platform, ""))

    def stop(self, ref: str) -> bool:
        """Stops the turn, if it is running in this process."""
        if job := self._jobs.get(ref):
            job.stop.set()
        return job is not None

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._claim_forever())
            tasks.create_task(self._renew_forever())
            for part in (self._watch, self._adoption, self._timetable):
                tasks.create_task(part.run())

    async def attend(self, incoming: Incoming, surface: Surface, decide: Decide) -> Outcome | None:
        """Answers one accepted message here and now, for a surface that only this process can reach."""
        inbox = self._for_jobs.store.inbox
        try:
            while not (claim := await inbox.claim_own(incoming, self._settings.lease_seconds)):  # noqa: ASYNC110
                await asyncio.sleep(0.1)
        except LeaseLost:
            return None
        task = self._start(claim, surface, decide).task
        await asyncio.wait([task])
        return None if task.cancelled() else task.result()

    async def drain(self, seconds: float) -> None:
        """Takes no more work, lets running turns finish, and hands over those that take too long."""
        self._draining = True
        if self._jobs:
            await asyncio.wait([job.task for job in self._jobs.values()], timeout=seconds)
        unfinished = list(self._jobs.values())
        for job in unfinished:
            job.task.cancel()
        if unfinished:
            await asyncio.wait([job.task for job in unfinished], timeout=_CANCEL_SECONDS)
        await asyncio.gather(*(self._hand_over(job.claim) for job in unfinished))
        await self._watch.announce()

    async def _hand_over(self, claim: Claim) -> None:
        with suppress(LeaseLost, StoreUnavailable):  # the lease then runs out by itself
            await self._inbox.release(claim, parked=False)
            self.wake(claim.incoming.conversation)

    @property
    def _busy(self) -> bool:
        return len(self._jobs) > _BUSY_JOBS

    def _mark_due(self, partition: str) -> None:
        if partition in self._surfaces:
            self._due[partition] = None
            self._woken.set()

    async def _claim_forever(self) -> None:
        while not self._draining:
            await self._woken.wait()
            if self._busy:
                await _until_loop_is_idle()
            self._woken.clear()
            free = self._settings.concurrency - len(self._jobs)
            if free <= 0 or not self._keeping_up():
                continue  # the partitions keep their places in line
            # Claimed concurrently, so that an unreachable cluster node does not delay the others,
            # and from so few partitions that their batches fit in the free slots.
            partitions = list(self._due)[: max(free // CLAIM_BATCH, 1)]
            for partition in partitions:
                del self._due[partition]
            await asyncio.gather(*(self._claim(partition, free) for partition in partitions))
            if self._due:
                self._woken.set()

    async def _claim(self, partition: str, free: int) -> None:
        if self._draining:
            return
        lease, take_over = self._settings.lease_seconds, time.monotonic() - self._outage_at > _GRACE_SECONDS
        jobs = (job for job in self._jobs.values() if job.partition == partition)
        held = Counter(keys.channel(job.claim.incoming.conversation) for job in jobs)
        batch = 1 if self._busy else CLAIM_BATCH
        account = self.accounts[self._surfaces[partition].platform]
        try:
            claims, more, wait, schedule_wait = await self._inbox.claim(
                partition, lease, free, held, account=account, take_over=take_over, batch=batch
            )
        except StoreUnavailable:
            self._outage_at = time.monotonic()
            self._watch.looked(partition, SOON_SECONDS)
            return
        self._watch.looked(partition, wait)
        self._timetable.expect(partition, account, schedule_wait)
        for claim in claims:
            if self._draining:
                await self._hand_over(claim)
            else:
                self._start(claim, self._surfaces[partition])
        if more and claims:
            self._mark_due(partition)
        elif more:
            self._backlogged[partition] = None

    def _keeping_up(self) -> bool:
        """A process that is late renewing the leases that it has should take no more."""
        return time.monotonic() - self._heartbeat_at < self._settings.lease_seconds * 0.6

    def _start(self, claim: Claim, surface: Surface, decide: Decide | None = None) -> Job:
        ref = claim.incoming.ref
        if ref in self._jobs:  # this very process let the lease run out
            self._cancel_lost(self._jobs[ref])
        job = Job(self._for_jobs, surface, claim, self._last_tries, lambda: len(self._jobs), decide)
        job.task = asyncio.create_task(self._run(job))
        self._jobs[ref] = job

        def ended(_: object) -> None:
            if self._jobs.get(ref) is job:
                del self._jobs[ref]
            self._due |= self._backlogged  # queued first, since this job's partition was just served
            self._backlogged.clear()
            if job.more_due:
                self._mark_due(job.partition)
            self._woken.set()

        job.task.add_done_callback(ended)
        return job

    async def _run(self, job: Job) -> Outcome | None:
        try:
            outcome = await job.run()
            if job.claim.incoming.scheduled or (outcome and outcome.schedules):  # the timetable has changed
                self.wake(job.claim.incoming.conversation)
            return outcome
        except LeaseLost:
            self._refund_attempt(job.claim)
        except Exception:
            log.exception("turn abandoned; it is tried again when its lease runs out")
        return None

    def _cancel_lost(self, job: Job) -> None:
        if not (job.releasing or job.task.cancelling()) and job.task.cancel():
            self._refund_attempt(job.claim)

    def _refund_attempt(self, claim: Claim) -> None:
        log.warning("another worker took this turn over", extra={"ref": claim.incoming.ref})
        self._for_jobs.background.start(self._for_jobs.store.inbox.refund_attempt(claim))

    async def _renew_forever(self) -> None:
        while True:
            await asyncio.sleep(min(_HEARTBEAT_SECONDS, self._settings.lease_seconds / 5))
            began, by_partition = time.monotonic(), defaultdict(list)
            for job in self._jobs.values():
                by_partition[job.partition].append(job)
            await asyncio.gather(*(self._renew(partition, jobs) for partition, jobs in by_partition.items()))
            self._heartbeat_at = began
            self._woken.set()

    async def _renew(self, partition: str, jobs: list[Job]) -> None:
        asked_at = time.monotonic()
        try:
            states = await self._inbox.renew(
                partition, [job.claim for job in jobs], self._settings.lease_seconds
            )
        except StoreUnavailable:
            self._outage_at = time.monotonic()
            return
        for job, state in zip(jobs, states, strict=True):
            if state == "lost":
                self._cancel_lost(job)
                continue
            job.lease.renewed(asked_at)
            if state == "stop":
                job.stop.set()


async def _until_loop_is_idle() -> None:
    """Waits until the event loop has time: platforms need quick acknowledgements, and claims can wait."""
    give_up = time.monotonic() + _IDLE_WAIT_SECONDS
    while (began := time.monotonic()) < give_up:
        await asyncio.sleep(0)
        if time.monotonic() - began < _IDLE_PASS_SECONDS:
            return
