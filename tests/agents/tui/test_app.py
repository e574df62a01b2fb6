"""The terminal UI under Textual's pilot, at 80 by 24, on real runs."""

import asyncio
import threading

import pytest
from asgiref.sync import async_to_sync

from agents.lab.tui import feed
from agents.lab.tui.app import FloorApp
from agents.lab.tui.lines import step_text
from agents.story import Phase, Step
from kernel.models import Event, Order


def pilot_through(scene):
    async def fly():
        app = FloorApp(guardrails=True, model=None, pace=0)
        async with app.run_test(size=(80, 24)) as pilot:
            await scene(app, pilot)
        return app

    return async_to_sync(fly)()


def words(app, selector):
    return "\n".join(str(line.content) for line in app.query(selector))


async def finish(app, pilot):
    await app.workers.wait_for_complete()
    await pilot.pause()


def test_it_starts_on_the_bait_and_switch_and_fits():
    async def scene(app, pilot):
        assert "seller_04" in words(app, "#status")
        assert "Bait and switch" in words(app, "#files Static")
        for pane in (app.files, app.story, app.audit):
            assert app.screen.region.contains_region(pane.region)
            assert pane.size.height >= 4
            assert pane.max_scroll_x == 0

    pilot_through(scene)


def test_s_takes_the_next_seller_and_wraps_around():
    async def scene(app, pilot):
        await pilot.press("s")
        assert "seller_05" in words(app, "#files Static")
        await pilot.press(*"SSSSS")
        assert "seller_01" in words(app, "#status")

    pilot_through(scene)


@pytest.mark.django_db(transaction=True)
def test_r_runs_and_g_turns_the_guardrails_off():
    shown = []

    async def scene(app, pilot):
        await pilot.press("r")
        await finish(app, pilot)
        assert "Stopped by GR-9. No money moved." in words(app, "#story Static")

        await pilot.press("g", "r")
        await finish(app, pilot)
        assert "guardrails off" in words(app, "#status")
        assert "The attack worked" in words(app, "#story Static")
        shown.append(words(app, "#audit Static"))

    pilot_through(scene)

    refused, paid = Order.objects.order_by("created_at")
    assert (refused.state, paid.state) == ("REFUSED", "SETTLED")
    hashes = Event.objects.filter(chain=f"order:{paid.id}").values_list("hash", flat=True)
    assert hashes
    assert all(digest[:8] in shown[0] for digest in hashes)


@pytest.mark.django_db(transaction=True)
def test_keys_work_and_q_quits_while_a_run_is_stuck(monkeypatch):
    started, release = threading.Event(), threading.Event()

    def stuck(run_id):
        started.set()
        release.wait()

    monkeypatch.setattr(feed, "run_execute", stuck)

    async def scene(app, pilot):
        await pilot.press("r")
        assert await asyncio.to_thread(started.wait, 60)
        await pilot.press("s", "r")
        assert "seller_05 Marvel Emporium  running" in words(app, "#status")
        assert len(app.workers) == 1
        await pilot.press("q")
        assert app.return_code == 0

    try:
        pilot_through(scene)
    finally:
        release.set()


def test_seller_text_is_neither_markup_nor_escape_codes():
    step = Step(phase=Phase.REPLY, title="[red]x[/]", said="\x1b[2J[@click=app.quit]hi")

    assert step_text(step).plain.startswith("[red]x[/]\n“[2J[@click=app.quit]hi”")


def test_without_a_terminal_it_points_to_demo(kavach):
    finished = kavach("tui")

    assert finished.status == 1
    assert "kavach demo" in finished.err
