"""Each fault, as a function of a :class:`Drill`. It may return a remark for the table."""

import os
import resource
import signal
import subprocess
import time
from collections import Counter
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from tests.support.faults import damage
from tests.support.faults.drill import command
from tests.support.faults.server import MALFORMED, QUOTAS, cut, failing, tag_of

SERVER_ERRORS = [failing(status) for status in (500, 502, 503, 504, 529)]
CUTS = [cut("clean"), cut("reset"), cut("late")]


def at_random(faults, share, drill):
    """Each try at a request meets a fault or not by the seed alone. The fourth try never does."""
    seed, tries = drill.chance.random(), Counter()

    def fault(request, say):
        tries[tag := tag_of(request)] += 1
        drill.chance.seed(f"{seed}{tag}{tries[tag]}")
        hit = tries[tag] < 4 and drill.chance.random() < share
        return drill.chance.choice(faults)(say) if hit else say

    drill.server.fault = fault


def storms(drill):
    def fault(request, say):
        wait = drill.chance.choice(["0", "0.05", "0.2", "soon", "nan", "-1"])
        return failing(429, wait=wait)(say) if drill.sent % 60 > 35 else say

    drill.server.fault = fault


def stalls(drill):
    drill.args = [f"{a},timeout=10" if a.startswith("--chess-model") else a for a in drill.args]
    at_random([cut("stall"), lambda say: replace(say, delay=60)], 0.06, drill)


def spent_quota(drill):
    for path, refuse in QUOTAS.items():
        after = drill.sent + 8
        drill.server.fault = lambda request, say, path=path, refuse=refuse, after=after: (
            refuse(say) if request.path.endswith(path) and drill.sent > after else say
        )
        code, out = drill.run()
        assert (code, "the quota is spent" in out) == (1, True), out
    drill.server.fault = None


def ctrl_c(times, drill):
    """As a terminal does, to the whole process group."""
    for gap in (0.02, 0.5, 1.5):
        requests = drill.chance.randint(20, 50)
        drill.server.fault = lambda request, say, slow=drill.sent + requests - 4: replace(
            say, delay=4 if drill.sent > slow else say.delay
        )
        process = drill.start_and_wait(requests)
        for _ in range(times):
            os.killpg(process.pid, signal.SIGINT)
            time.sleep(gap)
        code, out = drill.finish(process)
        assert (code, "the same command carries on" in out) == (2, True), out
    # Two that come very close together may be taken for one.
    assert (drill.stored().total() < drill.sent) == (times > 1)
    drill.server.fault = None


def kills(number, drill):
    """One in five comes at a random time from the start, and the rest after a random request."""
    stride, killed = max(2, drill.clean.requests.total() // number), 0
    for moment in range(number):
        early = moment % 5 == 4
        process = drill.start_and_wait(0 if early else drill.chance.randint(1, stride))
        time.sleep(drill.chance.uniform(0, 2.5 if early else 0.03))
        killed += drill.kill(process)[0] == -signal.SIGKILL
    return f"{killed} kills"


def two_runs(drill):
    drill.server.gate.clear()
    drill.server.fault = lambda request, say: replace(say, hold=True)
    runs = [drill.start_and_wait(1), drill.start()]
    drill.server.wait_until(lambda: len(list(drill.results.glob("runs/*"))) == 2)
    drill.server.gate.set()
    for process in runs:
        code, out = drill.finish(process, audit=False)
        assert code == 0, out


@contextmanager
def _mounted(folder, *how):
    folder.mkdir(exist_ok=True)
    subprocess.run(["mount", *how, folder], check=True, capture_output=True)
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def _readable(drill):
    out = drill.bench.folder / "exported"
    for args in (["report"], ["export", "--format", "jsonl"], ["site", out]):
        code, text = command(*args, "--dir", drill.results)
        assert code == 0, text


def full_disk(drill):
    """A tmpfs that something else fills to the last byte, and then one that the run fills."""
    with _mounted(drill.results, "-t", "tmpfs", "-o", "size=64m", "tmpfs"):
        filler = drill.results / "filler"
        for left in (0, 5_000_000):
            process = drill.start_and_wait(40 if left == 0 else 1)
            with filler.open("wb") as file:
                process.send_signal(signal.SIGSTOP)
                disk = os.statvfs(filler)
                os.posix_fallocate(file.fileno(), 0, disk.f_bavail * disk.f_bsize - left)
                process.send_signal(signal.SIGCONT)
            code, out = drill.finish(process)
            assert (code, "full" in out) == (1, True), out
            if not left:
                assert drill.run()[0] in (1, 4)
                assert command("report", "--dir", drill.results)[0] == 0
            filler.unlink()
        drill.until_finished()
        assert drill.requests() == drill.clean.requests, "a reply in hand was dropped"
        kept = drill.results.with_name("kept")
        subprocess.run(["cp", "-a", drill.results, kept], check=True)
    drill.results.rmdir()
    kept.rename(drill.results)
    return "tmpfs"


def file_limit(drill):
    """RLIMIT_FSIZE, which needs no mount. One of the replies set aside is then cut in half."""
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (500_000, 500_000))
    code, out = drill.finish(drill.start(preexec_fn=limit))
    assert (code, "waits in" in out) == (1, True), out
    path = min((drill.bench.folder / "state").rglob("*.json"))
    path.write_bytes(path.read_bytes()[:50])


def read_only(drill):
    """A read-only mount of a killed run's folder: as it is, without the log's index, or the log."""
    drill.kill(drill.start_and_wait(drill.clean.requests.total() * 3 // 4))
    index = drill.results / "store.sqlite-shm"
    for prepare in (index.exists, index.unlink, partial(damage.checkpoint, drill.results)):
        prepare()
        with _mounted(drill.results, "-o", "bind,ro", drill.results):
            _readable(drill)
            sent, (code, out) = drill.sent, drill.run()
            assert (code, drill.sent, "can be written to" in out) == (4, sent, True), out


def _half_done(drill):
    """A run that was interrupted, and then one that was killed and left its log."""
    third = drill.clean.requests.total() // 3
    process = drill.start_and_wait(third)
    process.send_signal(signal.SIGINT)
    drill.finish(process)
    drill.kill(drill.start_and_wait(third))


def _refused_and_salvaged(drill, *, untouched=True):
    before, sent = damage.files(drill.results), drill.sent
    code, out = drill.run(audit=False)
    assert code in (1, 4), out
    assert "chesseval salvage" in out, out
    assert command("report", "--regrade", "--dir", drill.results)[0] in (0, 1)
    if untouched:
        assert (damage.files(drill.results) == before, drill.sent) == (True, sent)
    stored = drill.kept.total()
    return f"{stored - drill.salvage()} of {stored} salvaged"


def damaged(how, drill):
    _half_done(drill)
    how(drill.results)
    # A blob is read only when it is wanted, so that run has begun.
    return _refused_and_salvaged(drill, untouched=how is not damage.corrupt_blob)


def stale_log(drill):
    drill.kill(drill.start_and_wait(drill.clean.requests.total() // 3))
    log = drill.results / "store.sqlite-wal"
    stale = log.read_bytes()
    drill.until_finished()
    log.write_bytes(stale)
    return _refused_and_salvaged(drill)


def missing_runs(drill):
    _half_done(drill)
    damage.missing_runs(drill.results)


SCENARIOS = {
    "429 storms": storms,
    "5xx": partial(at_random, SERVER_ERRORS, 0.3),
    "stalls": stalls,
    "cut streams": partial(at_random, CUTS, 0.3),
    "malformed streams": partial(at_random, list(MALFORMED.values()), 0.3),
    "spent quota": spent_quota,
    "Ctrl-C": partial(ctrl_c, 1),
    "Ctrl-C twice": partial(ctrl_c, 2),
    "SIGKILL": partial(kills, 20),
    "two runs at once": two_runs,
    "full disk": full_disk,
    "half-written rescue file": file_limit,
    "read-only folder": read_only,
    "missing runs/": missing_runs,
    "store truncated": partial(damaged, damage.truncated),
    "store emptied": partial(damaged, damage.emptied),
    "store overwritten": partial(damaged, damage.overwritten),
    "corrupt page": partial(damaged, damage.corrupt_page),
    "corrupt blob": partial(damaged, damage.corrupt_blob),
    "lost log": partial(damaged, damage.lost_log),
    "stale log": stale_log,
}
