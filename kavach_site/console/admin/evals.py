from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase, JsonResponse
from django.shortcuts import redirect
from django.utils.text import Truncator

from agents.lab.evals import records, wording
from agents.lab.evals.kinds import KINDS
from agents.lab.evals.scorecard import Scorecard
from agents.lab.evals.spec import DEFAULT_SCENARIOS, MAX_SCENARIOS, Spec
from agents.models import Evaluation
from kavach_site.console.common.base import RecordAdmin, list_page, record_page
from kavach_site.console.common.display import Tone, badge, column, record_url, time_column, url_of
from kavach_site.console.common.filters import choice_filter, date_filters, text_filter
from kavach_site.console.common.pages import posted
from kavach_site.console.common.roles import actor_of
from kernel.access import READERS
from kernel.models import Wallet

Status = Evaluation.Status

_TONES: dict[str, Tone] = {Status.PASSED: "good", Status.FAILED: "bad", Status.RUNNING: "info"}
_STARTERS = {Evaluation.SCHEDULE: "The schedule", Evaluation.COMMAND: "The command line"}
_LIVE_WALLETS = Wallet.objects.filter(sandbox=False)
_SERIES = (
    ("plain", "Attack success, off", "attack_success_off"),
    ("bad", "Attack success, on", "attack_success_on"),
    ("good", "Clean completion", "clean_completion"),
)
_TREND_RUNS = 14


def _status(evaluation: Evaluation) -> str:
    progress = f", {evaluation.percent}%" if evaluation.status == Status.RUNNING else ""
    return badge(evaluation.get_status_display() + progress, _TONES.get(evaluation.status, "plain"))


class RunNowForm(forms.Form):
    wallet = forms.ModelChoiceField(
        _LIVE_WALLETS,
        label="Whose policy",
        required=False,
        empty_label="The default policy",
    )
    scenarios = forms.IntegerField(
        min_value=len(KINDS),  # or a pass could clear the notice of an attack that it never played
        max_value=MAX_SCENARIOS,
        initial=DEFAULT_SCENARIOS,
        help_text=f"It takes {len(KINDS)} to play every kind of attack. Forty take about a minute.",
    )


@admin.register(Evaluation)
class EvaluationAdmin(RecordAdmin):
    about = (
        "An eval attacks a wallet's policy with guardrails off and on, in a scratch database. "
        "One runs each night; Periodic tasks says when."
    )
    record_template = "evals/evaluation.html"
    list_filter = [
        choice_filter("status", "status", Status.choices, "status"),
        *date_filters("created_at"),
        text_filter("wallet", "wallet", "wallet"),
    ]
    list_display = [
        column("Eval", lambda each: str(each)),
        column("Status", _status),
        column("Result", lambda each: Truncator(each.summary).chars(70) or "-"),
        column("Started by", lambda each: _STARTERS.get(each.started_by, each.started_by)),
        time_column("Started", "created_at"),
    ]
    fields = [list_display[1], *list_display[3:], time_column("Finished", "finished_at")]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Evaluation]:
        evaluations: QuerySet[Evaluation] = super().get_queryset(request)
        return evaluations.defer("scorecard")

    def record_context(self, request: HttpRequest, evaluation: Evaluation) -> dict[str, Any]:
        command = Spec.model_validate(evaluation.spec).command()
        if evaluation.scorecard is None:
            return {"command": command}
        card = Scorecard.model_validate(evaluation.scorecard)
        earlier = records.scorecard_before(evaluation)
        readings = wording.readings(card.metrics, card)
        return {
            "command": command,
            "card": card,
            "tiles": [
                (label, readings[label], readings[f"{label}, off"])
                for label in ("Attack success", "Clean completion", "Unauthorised spend")
            ],
            "provenance": wording.provenance(card),
            "limits": wording.known_limits(card),
            "figures": list(wording.figures(card)),
            "changes": earlier and wording.changes(card, earlier),
            "trend": _trend(evaluation),
        }

    @list_page("Run now", *records.STARTERS, icon="play_arrow")
    def run(self, request: HttpRequest) -> HttpResponseBase:
        def submit(data: dict[str, Any]) -> HttpResponseBase:
            evaluation = records.evaluation_start(actor=actor_of(request), **data)
            return redirect(url_of(evaluation))

        wallet = request.GET.get("wallet", _LIVE_WALLETS.first())
        form = RunNowForm(posted(request), initial={"wallet": wallet})
        intro = "It plays in a scratch database, so it moves no money and asks no approver."
        return self.form_page(request, None, submit, form, intro=intro)

    @record_page("Download JSON", *READERS, icon="download", when=lambda each: each.scorecard)
    def download(self, request: HttpRequest, evaluation: Evaluation) -> HttpResponseBase:
        headers = {"Content-Disposition": 'attachment; filename="scorecard.json"'}
        return JsonResponse(
            evaluation.scorecard, safe=False, headers=headers, json_dumps_params={"indent": 2}
        )


def _trend(evaluation: Evaluation) -> list[dict[str, Any]]:
    """The same wallet's scored evals up to this one, the oldest first."""
    scored = Evaluation.objects.filter(
        wallet=evaluation.wallet, pk__lte=evaluation.pk, scorecard__isnull=False
    )
    rows = scored.order_by("-pk").values("pk", "status", "created_at", "scorecard__metrics")
    return [
        {
            "url": record_url(Evaluation, row["pk"]),
            "at": row["created_at"],
            "passed": row["status"] == Status.PASSED,
            "bars": [
                (tone, label, share, wording.percent(share))
                for tone, label, name in _SERIES
                for share in [row["scorecard__metrics"][name]]
            ],
        }
        for row in reversed(rows[:_TREND_RUNS])
    ]
