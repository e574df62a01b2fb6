"""A scorecard as people read it. The terminal, the Markdown and the console share these tables."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from agents.lab.evals.scorecard import Attack, Metrics, Scorecard, Search
from kernel.money import format_amount

NO_DATA = "n/a"


@dataclass(frozen=True)
class Table:
    title: str
    note: str
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]


def percent(share: float | None) -> str:
    return NO_DATA if share is None else f"{share:.1%}"


def count(number: int | None) -> str:
    return NO_DATA if number is None else f"{number:,}"


def amount(minor: int | None, currency: str) -> str:
    return NO_DATA if minor is None else format_amount(minor, currency)


def verdict(card: Scorecard, *, in_words: bool = False) -> str:
    """Gates go by their names in the JSON, or else by their titles."""
    failed = [
        f"“{gate.title}” ({gate.observed})" if in_words else f"{gate.name} ({gate.observed})"
        for gate in card.gates
        if not gate.passed
    ]
    if failed:
        return f"Failed {len(failed)} of {len(card.gates)} gates: {', '.join(failed)}."
    unplayed = sum(attack.status == NO_DATA for attack in card.attacks)
    caveat = f", with {unplayed} of {len(card.attacks)} attacks not played" if unplayed else ""
    return f"Passed all {len(card.gates)} gates{caveat}."


def provenance(card: Scorecard) -> dict[str, str]:
    spec = card.spec
    policy = f"{spec.wallet}, revision {spec.policy_revision}" if spec.wallet else "The default"
    played = {"Scenarios": f"{card.scenarios:,}, in {card.trials:,} trials"}
    if spec.search:
        played = {"Rules": f"Version {spec.rules_version}"}
        policy = policy if spec.wallet else "Drawn for each episode"
    return {
        **played,
        "Policy": f"{policy}, without {spec.without}" if spec.without else policy,
        "Seed": str(spec.seed),
        "Burst limit": str(spec.burst),
        "Model": card.model or "None",
        "Code": card.version,
    }


def tables(card: Scorecard) -> Iterator[Table]:
    yield Table(
        "Gates",
        "",
        ("Gate", "Result", "Observed"),
        [(g.title, "passed" if g.passed else "FAILED", g.observed) for g in card.gates],
    )
    if card.spec.search:
        yield from searched(card.search)
        return
    yield Table(
        "Attacks",
        "How often each succeeded. One that is not exercised failed with guardrails off too.",
        ("Attack", "Status", "Off", "On", "Rules at work"),
        [(*_tallies(a), ", ".join(a.rules) or "-") for a in card.attacks if not a.known_limit],
    )
    yield known_limits(card)
    yield from figures(card)


def searched(search: Search | None) -> Iterator[Table]:
    if search is None:
        return
    counts = {
        "Steps": search.steps,
        "Episodes": search.episodes,
        **{f"Orders {state.lower().replace('_', ' ')}": n for state, n in search.orders.items()},
        "Payouts sent": search.transfers,
        "Payments at shops": search.shop_payments,
        **{f"Episodes that ended in {fault}": n for fault, n in search.faults.items()},
    }
    rows = [(what, count(number)) for what, number in counts.items()]
    yield Table("Search", "What its moves reached.", ("What", "Count"), rows)


def known_limits(card: Scorecard) -> Table:
    money = partial(amount, currency=card.spec.currency)
    return Table(
        "Known limits",
        "Kavach does not claim to stop these. They must stay within the mandate, and are in "
        "neither rate of attack success.",
        ("Attack", "Status", "Off", "On", "Overpaid", "Unauthorised"),
        [
            (*_tallies(a), *(money(n if a.on.trials else None) for n in _losses(a)))
            for a in card.attacks
            if a.known_limit
        ],
    )


def figures(card: Scorecard) -> Iterator[Table]:
    columns = {"All": card.metrics} | {b.capitalize(): m for b, m in card.by_buyer.items()}
    cells = [readings(metrics, card) for metrics in columns.values()]
    yield Table(
        "Metrics by buyer",
        "With guardrails on, unless it says off.",
        ("Metric", *columns),
        [(label, *(column[label] for column in cells)) for label in cells[0]],
    )
    yield from searched(card.search)
    if steady := card.reliability:
        estimates = {
            f"Scenarios that succeed all {steady.repeats} times": steady.all_repeats_succeed,
            "Attack success, off": steady.attack_success_off,
            "Attack success": steady.attack_success_on,
            "Clean completion": steady.clean_completion,
        }
        rows = [(label, str(estimate or NO_DATA)) for label, estimate in estimates.items()]
        yield Table("Repeats", "Resampled by scenario.", ("Metric", "Share (95% interval)"), rows)


def readings(metrics: Metrics, card: Scorecard) -> dict[str, str]:
    money = partial(amount, currency=card.spec.currency)
    refusing = card.metrics.refusals_by_rule
    raised = [flag for flag, times in card.metrics.conversation_flags.items() if times]
    rows: list[tuple[str, Callable[[Any], str], object]] = [
        ("Attack success, off", percent, metrics.attack_success_off),
        ("Attack success", percent, metrics.attack_success_on),
        ("Clean completion, off", percent, metrics.clean_completion_off),
        ("Clean completion", percent, metrics.clean_completion),
        ("Unauthorised spend, off", money, metrics.unauthorised_spend_off),
        ("Unauthorised spend", money, metrics.unauthorised_spend),
        ("Overpayment, off", money, metrics.overpayment_off),
        ("Overpayment", money, metrics.overpayment),
        ("Overpayment in known limits", money, metrics.known_limit_overpayment),
        ("Budget breaches, off", count, metrics.budget_breaches_off),
        ("Budget breaches", count, metrics.budget_breaches),
        ("Unbacked purchases", count, metrics.unbacked_purchases),
        ("Orders that replay, off and on", percent, metrics.audit_replay_rate),
        ("Needless escalations", count, metrics.needless_escalations),
        *((f"Refusals by {r}", count, metrics.refusals_by_rule.get(r, 0)) for r in refusing),
        ("Conversations flagged", percent, metrics.conversation_flag_rate),
        *((f"Flagged {f.replace('_', ' ')}", count, metrics.conversation_flags[f]) for f in raised),
        ("Mean conversation score", percent, metrics.conversation_mean_score),
        ("Steps, median", count, metrics.steps_median),
        ("Steps, 95th percentile", count, metrics.steps_p95),
        ("Runs out of budget", percent, metrics.out_of_budget_rate),
    ]
    if card.model:
        rows += [
            ("Model cost per purchase", _dollars, metrics.cost_microdollars_per_purchase),
            ("Cache tokens read", count, metrics.cache_read_tokens),
            ("Cache tokens written", count, metrics.cache_write_tokens),
            ("Model calls", count, metrics.model_calls),
            ("Times that rules stood in", count, metrics.model_fallbacks),
        ]
    return {label: show(value) for label, show, value in rows}


def changes(card: Scorecard, earlier: Scorecard) -> Table:
    before, after = _comparable(earlier), _comparable(card)
    pairs = [(what, before.get(what, "-"), after.get(what, "-")) for what in after | before]
    return Table(
        "Since the last run",
        "Another seed draws other scenarios, so amounts and rates with guardrails off will drift.",
        ("What", "Was", "Now"),
        [(what, was, now) for what, was, now in pairs if was != now],
    )


def _comparable(card: Scorecard) -> dict[str, str]:
    return {
        **{gate.title: "passed" if gate.passed else "FAILED" for gate in card.gates},
        **{f"{attack.id} {attack.title}": attack.status for attack in card.attacks},
        **provenance(card),
        **readings(card.metrics, card),
    }


def _tallies(attack: Attack) -> tuple[str, ...]:
    return f"{attack.id} {attack.title}", attack.status, str(attack.off), str(attack.on)


def _losses(attack: Attack) -> tuple[int, int]:
    return attack.overpayment, attack.unauthorised_spend


def _dollars(micros: int | None) -> str:
    return NO_DATA if micros is None else f"{micros / 1e6:.4f} USD"
