"""System checks. `serve`, `worker` and `beat` run them and will not start on an error."""

import stat
from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.core import checks
from django.db import DatabaseError, connection

from kernel.errors import KavachError
from kernel.models import Installation
from kernel.rails.razorpay.config import configured_account, payout_account
from kernel.rails.stripe.config import configured_account as card_account
from kernel.services.installation import installation_missing_triggers
from kernel.services.keys import key_file, key_origin

TAG = "kavach"
_SHORTEST_TOKEN = 16


@checks.register(TAG)
def settings_agree(**_: Any) -> Iterator[checks.CheckMessage]:
    if settings.KAVACH_TLS_PROXY and not settings.KAVACH_BASE_URL.startswith("https://"):
        yield checks.Error(
            "KAVACH_TLS_PROXY is on, but the public address is not an https one.",
            hint="Set KAVACH_BASE_URL to the proxy's address, such as https://kavach.example.com.",
            id="kavach.E001",
        )
    if settings.KAVACH_TLS_PROXY and settings.DEBUG:
        yield checks.Error(
            "KAVACH_DEBUG would show settings and source code to the public.",
            hint="Unset KAVACH_DEBUG.",
            id="kavach.E002",
        )
    if 0 < len(settings.KAVACH_METRICS_TOKEN) < _SHORTEST_TOKEN:
        yield checks.Warning(
            "KAVACH_METRICS_TOKEN is short enough to guess.",
            hint=f"Use {_SHORTEST_TOKEN} or more random characters.",
            id="kavach.W001",
        )
    mode = connection.settings_dict["OPTIONS"].get("transaction_mode")
    if connection.vendor == "sqlite" and mode != "IMMEDIATE":
        yield checks.Error(
            "SQLite does not take its write lock when a transaction begins.",
            hint="Set the database option transaction_mode to IMMEDIATE.",
            id="kavach.E003",
        )


@checks.register(TAG)
def rail_has_test_keys(**_: Any) -> Iterator[checks.CheckMessage]:
    for_sandbox = settings.KAVACH_PAYMENT_RAIL == "razorpay"
    if for_sandbox or settings.RAZORPAY_KEY_ID:
        account = configured_account if for_sandbox else payout_account
        try:
            account()
        except KavachError as error:
            hint = "Set test-mode keys, or unset RAZORPAY_KEY_ID and KAVACH_PAYMENT_RAIL."
            yield checks.Error(error.message, hint=hint, id="kavach.E004")
    if settings.STRIPE_SECRET_KEY:
        try:
            card_account()
        except KavachError as error:
            hint = "Complete the test-mode settings, or unset STRIPE_SECRET_KEY."
            yield checks.Error(error.message, hint=hint, id="kavach.E004")


# Deployment checks, because `migrate` runs the ordinary ones and is itself a remedy.
@checks.register(TAG, deploy=True)
def installation_is_whole(**_: Any) -> Iterator[checks.CheckMessage]:
    try:
        origin = Installation.objects.get().origin
    except (DatabaseError, Installation.DoesNotExist):
        yield checks.Error(
            "The database is not set up.", hint="Run `kavach migrate`.", id="kavach.E005"
        )
        return
    if missing := installation_missing_triggers():
        yield checks.Error(
            f"The audit log or the ledger can be edited: {', '.join(missing)} missing.",
            hint="Run `kavach migrate` to put the triggers back, then `kavach audit verify`.",
            id="kavach.E006",
        )
    yield from _keys_belong_to(origin)


def _keys_belong_to(origin: str) -> Iterator[checks.CheckMessage]:
    path = key_file()
    remedy = f"Give every process the same KAVACH_HOME, or restore {path} from a backup."
    try:
        found = key_origin()
    except KavachError:
        yield checks.Error("The signing keys are missing or unreadable.", remedy, id="kavach.E007")
        return
    if found != origin:
        mismatch = f"The signing keys are those of {found}, but the database is {origin}."
        yield checks.Error(mismatch, remedy, id="kavach.E008")
    if path.stat().st_mode & stat.S_IRWXO:
        exposed = "The signing keys are open to every user of this machine."
        yield checks.Warning(exposed, f"Run `chmod 600 {path}`.", id="kavach.W003")


@checks.register(TAG, deploy=True)
def processes_can_talk(**_: Any) -> Iterator[checks.CheckMessage]:
    if settings.DATABASE_URL and not settings.REDIS_URL:
        yield checks.Warning(
            "Jobs and inbox updates stay inside one process, so only one may serve this database.",
            hint="Set REDIS_URL, and run `kavach worker` and `kavach beat` beside `kavach serve`.",
            id="kavach.W002",
        )
