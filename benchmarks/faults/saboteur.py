"""Injects the plan's faults, each into its own share of the orders."""

from collections.abc import Callable
from random import Random

import redis

from benchmarks.faults import plan
from benchmarks.faults.clients import Clients, SurpriseError
from benchmarks.faults.operator import Operator
from benchmarks.faults.pace import Pace
from benchmarks.faults.stack import Stack

_ALTERED = "cart_differs_from_quote"
_POSTGRES_AWAY_SECONDS = (0, 1, 12)  # the last is longer than a request waits for a connection


class Saboteur:
    def __init__(
        self, stack: Stack, clients: Clients, operator: Operator, pace: Pace, seed: int
    ) -> None:
        self._stack, self._clients, self._pace, self._dice = stack, clients, pace, Random(seed)
        self._journal, self._operator = clients.journal, operator

    def strike(self, fault: plan.Fault, *, orders_until: int) -> None:
        """Lets the load go on to that many orders, and strikes part of the way there."""
        outages: dict[str, Callable[[], None]] = {
            "redis_restart": self._restart_redis,
            "redis_flush": self._flush_redis,
            "postgres_restart": self._restart_postgres,
        }
        if fault == "freeze":
            self._freeze(orders_until)
            return
        if fault in outages:
            self._pace.wait(self._stack.ready, "every process to start")
            self._let_load_run(orders_until)
            outages[fault]()
            self._await_jobs(fault)
            self._journal.events.append(f"Outages: {fault.replace('_', ' ')}")
        else:
            self._kill(fault, orders_until)
            self._journal.events.append(f"Kills: {fault}")

    def _let_load_run(self, orders_until: int) -> None:
        pace = self._pace
        moment = pace.allowed + (orders_until - pace.allowed) * self._dice.uniform(0.3, 0.6)
        pace.allowed = orders_until
        pace.wait(lambda: pace.begun >= moment, "orders to be placed")

    def _freeze(self, orders_until: int) -> None:
        """It comes under load, and lasts for one order at least."""
        self._let_load_run(orders_until)
        agent, key, clients = plan.AGENTS[0], f"frozen-{orders_until}", self._clients
        errand = clients.open_errand(plan.Errand(agent, plan.PLAIN, ()))
        cart = clients.quoted_cart(agent, errand, plan.Purchase(key, plan.ITEMS[0], 1))
        with self._operator.freezing("wallet", plan.PLAIN):
            clients.freezes[plan.PLAIN] = key
            clients.order(agent, cart, key)
            del clients.freezes[plan.PLAIN]

    def _kill(self, role: str, orders_until: int) -> None:
        """Nobody waits for the new process, so that faults overlap."""
        victim = self._dice.choice(self._stack.roles[role])
        self._pace.wait(lambda: self._stack.ready(victim), f"{victim.log.stem} to start")
        self._let_load_run(orders_until)
        if role == "worker" or self._stack.embedded:
            self._give_workers_runs(key=f"run-{orders_until}")
        victim.kill()
        victim.launch()

    def _give_workers_runs(self, key: str) -> None:
        """Returns while one of them is in a shop, unless they are too quick or slow to catch."""
        for agent in plan.AGENTS:
            self._clients.start_run(agent, key)
        for _ in range(30):
            if self._stack.select("SELECT id FROM agents_visit WHERE lease <> ''"):
                return
            self._pace.pause(0.05, "a run to begin")

    def _restart_redis(self) -> None:
        """It stays down until the rest of this share of the orders has begun."""
        self._stack.redis.kill()
        sightings, answers = len(self._journal.sightings), len(self._journal.answers)
        self._probe_checkout(f"without-redis-{self._pace.allowed}")
        self._pace.wait(lambda: self._pace.begun >= self._pace.allowed, "orders without Redis")
        orders = {each.id for each in self._journal.sightings[sightings:]}
        self._journal.events += ["Acknowledged without Redis: orders"] * len(orders)
        answers = len(self._journal.answers) - answers
        self._journal.events += ["Acknowledged without Redis: answers"] * answers
        self._stack.redis.start()

    def _probe_checkout(self, key: str) -> None:
        """On a wallet whose limits leave the outcome of each of these in no doubt."""
        agent, dear = plan.AGENTS[0], plan.ITEMS[-1]
        errand = self._clients.open_errand(plan.Errand(agent, plan.PLAIN, ()))
        self._clients.start_run(agent, key=f"run-{key}")
        for purchase, state, code in (
            (plan.Purchase(f"{key}-paid", dear, 1), "SETTLED", None),
            (plan.Purchase(f"{key}-approved", dear, 2), "SETTLED", "above_threshold"),
            (plan.Purchase(f"{key}-dear", dear, 3), "REFUSED", "over_order_cap"),
            (plan.Purchase(f"{key}-altered", dear, 1, "alter_cart"), "REFUSED", _ALTERED),
        ):
            self._clients.look_at(self._clients.buy(agent, errand, purchase))
            seen = {(s.state, s.codes) for s in self._journal.sightings if s.key == purchase.key}
            if (state, (code,) if code else ()) not in seen:
                raise SurpriseError(f"With Redis down, {purchase.key} was {seen}, not {state}.")

    def _flush_redis(self) -> None:
        with redis.Redis.from_url(self._stack.redis.url) as server:
            server.flushall()

    def _restart_postgres(self) -> None:
        earlier = self._journal.events.count("Outages: postgres restart")
        self._stack.postgres.kill()
        away = _POSTGRES_AWAY_SECONDS[earlier % len(_POSTGRES_AWAY_SECONDS)]
        self._pace.pause(away, "PostgreSQL")
        self._stack.postgres.start()

    def _await_jobs(self, fault: str) -> None:
        """Jobs must resume unaided, before a later kill could hide that they had not."""
        seen = set()

        def resumed() -> bool:
            rows = self._stack.select("SELECT at FROM kernel_heartbeat WHERE name = 'worker'")
            seen.add(str(rows))
            return len(seen) > 1

        self._pace.wait(resumed, f"jobs to resume after {fault}", every=0.5)
