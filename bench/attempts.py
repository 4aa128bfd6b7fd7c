"""Time one peer setting in a process of its own, which is killed at its timeout."""

import multiprocessing
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.connection import Connection

from peers import Answer, Solver

REPEAT_SECONDS = 0.3  # for which both sides repeat a call
MAX_REPEATED_SECONDS = 5  # a longer call is timed once


@dataclass(frozen=True)
class Attempt:
    seconds: float
    answer: Answer | None  # None after a timeout
    is_accepted: bool = False


def serve_attempt(connection: Connection, prepare: Callable[[], Solver]) -> None:
    """Send None once compiled, then the first call's time and answer, then the least time."""
    warnings.simplefilter("ignore")
    solve = prepare()
    connection.send(None)
    start = time.perf_counter()
    answer = solve()
    least = time.perf_counter() - start
    connection.send((least, answer))
    connection.recv()
    begin = time.perf_counter()
    while least < MAX_REPEATED_SECONDS and time.perf_counter() - begin < REPEAT_SECONDS:
        start = time.perf_counter()
        solve()
        least = min(least, time.perf_counter() - start)
    connection.send(least)


def run_attempt(prepare: Callable[[], Solver], timeout: float, accept: Callable[[Attempt], bool]) -> Attempt:
    """The first call must end within the timeout. If it is accepted, the time is the least of several calls."""
    context = multiprocessing.get_context("fork")
    connection, child_connection = context.Pipe()
    process = context.Process(target=serve_attempt, args=(child_connection, prepare))
    process.start()
    child_connection.close()
    try:
        connection.recv()
        if not connection.poll(timeout):
            return Attempt(timeout, None)
        first = Attempt(*connection.recv())
        if not accept(first):
            return first
        connection.send(None)
        return Attempt(connection.recv(), first.answer, True)
    except EOFError:
        raise RuntimeError("a peer's process ended without an answer") from None
    finally:
        process.kill()
        process.join()
