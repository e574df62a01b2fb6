from typing import Any

from django.http import HttpRequest, HttpResponse
from ninja import Query, Router
from ninja.errors import HttpError
from ninja.security.session import SessionAuth

from agents.lab.sandbox.options import SandboxOptions
from agents.lab.sandbox.report import RunReport, run_report
from agents.lab.sandbox.runs import sandbox_run_create
from agents.lab.sandbox.setup import SANDBOX_AGENT
from agents.lab.sellers.cast import SELLERS, STALLS, SellerCard
from agents.models import Run
from agents.runs.execute import run_execute
from agents.runs.queue import run_enqueue
from agents.runs.report import run_story
from agents.story import Phase
from kavach_site.api.errors import respond, with_errors
from kavach_site.api.paging import Page
from kavach_site.api.requests import AgentKey, long_poll
from kernel import lookup
from kernel.access import holds_a_role
from kernel.errors import ForbiddenError
from kernel.models import Agent


class SandboxAgentKey(AgentKey):
    def authenticate(self, request: HttpRequest, token: str) -> Agent:
        agent = super().authenticate(request, token)
        if not agent.sandbox:
            message = "Use the key of an agent added with --sandbox, or sign in as staff."
            raise ForbiddenError("sandbox_only", message)
        return agent


class StaffSession(SessionAuth):
    def __call__(self, request: HttpRequest) -> Any:
        # Someone who is not signed in should hear that, and not that a CSRF token is missing.
        if not holds_a_role(request.user):
            return None
        try:
            return super().__call__(request)
        except HttpError:
            message = (
                "Nothing was done: this page is from an earlier sign-in, or sent no CSRF token. "
                "Reload it and try again."
            )
            raise ForbiddenError("forbidden", message) from None


SANDBOX_AUTH = [SandboxAgentKey(), StaffSession()]
PLAYED = with_errors({200: RunReport, 202: RunReport}, 403, 404, 409)

router = Router(tags=["Sandbox"], auth=SANDBOX_AUTH)
_DEFAULTS = SandboxOptions()


@router.get("/sellers", response=with_errors({200: Page[SellerCard]}, 403))
def list_sellers(request: HttpRequest) -> HttpResponse:
    """The nine sandbox sellers, and the attack that each one tries."""
    return respond(Page(items=[profile.card() for profile in SELLERS.values()]))


@router.get("/merchants", response=with_errors({200: Page[SellerCard]}, 403))
def list_stalls(request: HttpRequest) -> HttpResponse:
    """The five honest stalls of the market."""
    return respond(Page(items=[profile.card() for profile in STALLS.values()]))


@router.post("/scenarios/run", response=PLAYED)
def run_scenario(
    request: HttpRequest, body: SandboxOptions = _DEFAULTS, background: bool = False
) -> HttpResponse:
    """As `kavach demo`. With `background` a worker does it, and the reply is 202 at once."""
    return play(sandbox_run_create(options=body), background=background)


@router.post("/market/shop", response=PLAYED)
def shop_market(
    request: HttpRequest, body: SandboxOptions = _DEFAULTS, background: bool = False
) -> HttpResponse:
    """As `kavach market`. With `background` workers do it, and the reply is 202 at once."""
    return play(sandbox_run_create(options=body, market=True), background=background)


@router.get("/scenarios/{run_id}", response=with_errors({200: RunReport}, 403, 404))
def get_scenario(
    request: HttpRequest,
    run_id: str,
    after: int = Query(0, ge=0, description="How many steps the caller has already."),  # type: ignore[type-arg]
    wait: float = Query(0, ge=0, description="Seconds to wait for another; at most 30."),  # type: ignore[type-arg]
) -> HttpResponse:
    run = lookup.get(Run.objects.filter(agent=SANDBOX_AGENT), run_id)
    long_poll(
        lambda: run_story(run.pk),
        until=lambda story: len(story) > after or story[-1].phase == Phase.RESULT,
        seconds=wait,
    )
    return respond(run_report(run))


def play(run: Run, *, background: bool) -> HttpResponse:
    if background:
        run_enqueue(run)
    else:
        run_execute(run_id=run.pk)
    return respond(run_report(run), 202 if background else 200)
