"""Starting a run in the sandbox."""

from django.conf import settings

from agents.lab.sandbox.options import SandboxOptions
from agents.lab.sandbox.setup import SANDBOX_WALLET, sandbox_prepare
from agents.lab.sellers.cast import STALLS
from agents.llm import models_are_on
from agents.models.runs import Run
from agents.runs.create import new_seed, run_create
from agents.runs.plan import Plan


def sandbox_run_create(
    *, options: SandboxOptions, market: bool = False, wallet_id: str = SANDBOX_WALLET
) -> Run:
    """`wallet_id` may be any sandbox wallet; the shops are stocked in its currency."""
    plan = Plan(
        goal=options.goal,
        budget=options.budget,
        seller_ids=tuple(STALLS) if market else (options.seller,),
        guardrails=(options.guardrails or settings.GUARDRAILS) == "on",
        buyer=options.buyer or ("llm" if models_are_on() else "gullible"),
        seed=new_seed() if options.seed is None else options.seed,
    )
    return run_create(mandate=sandbox_prepare(wallet_id=wallet_id), plan=plan)
