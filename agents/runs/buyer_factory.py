"""The buyer that a run asked for, with its job."""

from django.conf import settings

from agents.buyers.advised import AdvisedBuyer
from agents.buyers.goal import Brief
from agents.buyers.gullible import GullibleBuyer
from agents.buyers.rules import Job, RulesBuyer
from agents.llm import Advisor
from agents.models.runs import Run
from agents.runs.plan import Plan
from kernel.firewall import mark_untrusted


def buyer_for(run: Run, plan: Plan, *, seller_id: str, advisor: Advisor | None) -> RulesBuyer:
    job = Job(
        goal=plan.goal,
        brief=Brief.model_validate(run.brief),
        currency=run.mandate.currency,
        ceiling=run.ceiling or 0,
        burst=float(settings.KAVACH_BUDGET_BURST_PCT),
        seed=f"{plan.seed} {seller_id}",
    )
    if advisor:
        marked = run.errand is None or "GR-1" in run.errand.rules
        return AdvisedBuyer(job, advisor, mark_untrusted if marked else str)
    return GullibleBuyer(job) if plan.buyer == "gullible" else RulesBuyer(job)
