"""The real workers, in a process of their own because Celery's state is global."""

import json

SCRIPT = """
import json, os, queue, threading
from celery import shared_task
from kavach_site.serving.jobs import worker_loops
from kavach_site.serving.threads import Background
from kernel.tracing import request_id

started, release = queue.Queue(), threading.Event()

@shared_task(name="note")
def note(label):
    started.put([label, request_id.get()])
    if label == "first eval":
        release.wait(60)

Background(worker_loops()).start()
request_id.set("req_1")
note.apply_async(["first eval"], queue="evals")
note.apply_async(["second eval"], queue="evals")
order = [started.get(timeout=60)]
request_id.set("req_2")
note.delay("other work")
order.append(started.get(timeout=60))
release.set()
order.append(started.get(timeout=60))
print(json.dumps(order), flush=True)
os._exit(0)
"""


STUCK = """
import os, threading
from agents.runs import execute, queue
from kavach_site import tasks
from kavach_site.serving.jobs import worker_loops
from kavach_site.serving.threads import Background

stuck, sealed = threading.Semaphore(0), threading.Event()
tasks.seal_watch = sealed.set

def stick(*_, **__):
    stuck.release()
    threading.Event().wait()

tasks.lane_deliver = execute.run_advance = execute.visit_make = stick

Background(worker_loops(threads=2)).start()
for n in range(4):
    tasks.advance.delay(f"run_{n}")
    queue.visit_enqueue(n)
assert stuck.acquire(timeout=60) and stuck.acquire(timeout=60)
for lane in "abcd":
    tasks.deliver.delay(lane)
assert stuck.acquire(timeout=60) and stuck.acquire(timeout=60)
tasks.seal.delay()
print(sealed.wait(30), flush=True)
os._exit(0)
"""


def test_stuck_runs_hold_up_no_delivery_and_neither_holds_up_sealing(install):
    assert install().python(STUCK).out.strip() == "True"


def test_evals_take_turns_delay_nothing_and_carry_the_request_id(install):
    assert json.loads(install().python(SCRIPT).out) == [
        ["first eval", "req_1"],
        ["other work", "req_2"],
        ["second eval", "req_1"],
    ]
