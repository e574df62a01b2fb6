import pytest
from django.core import checks
from django.db import connection

from kernel.keys import keyring_create, keyring_path
from kernel.models import Installation
from kernel.store.triggers import triggers_drop

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def _one_process(settings):
    settings.DATABASE_URL = ""


def found():
    problems = checks.run_checks(tags=["kavach"], include_deployment_checks=True)
    assert all(problem.hint for problem in problems)
    return {problem.id.removeprefix("kavach.") for problem in problems}


def test_a_fresh_installation_is_sound():
    assert found() == set()


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"KAVACH_TLS_PROXY": True}, "E001"),
        ({"KAVACH_TLS_PROXY": True, "KAVACH_BASE_URL": "https://a.test", "DEBUG": True}, "E002"),
        ({"KAVACH_PAYMENT_RAIL": "razorpay"}, "E004"),
        ({"RAZORPAY_KEY_ID": "rzp_live_1", "RAZORPAY_KEY_SECRET": "secret"}, "E004"),
        ({"KAVACH_METRICS_TOKEN": "short"}, "W001"),
        ({"DATABASE_URL": "postgres:///kavach"}, "W002"),
    ],
)
def test_an_unsafe_setting_is_found(settings, changes, problem):
    for name, value in changes.items():
        setattr(settings, name, value)
    assert found() == {problem}


def test_a_database_that_was_never_set_up_is_found():
    Installation.objects.all().delete()
    assert found() == {"E005"}


def test_missing_triggers_are_found():
    triggers_drop(connection)
    assert found() == {"E006"}


def test_missing_foreign_and_exposed_keys_are_found(settings, tmp_path):
    settings.KAVACH_HOME = tmp_path
    assert found() == {"E007"}
    keyring_create()
    assert found() == {"E008"}
    keyring_path().chmod(0o644)
    assert found() == {"E008", "W003"}
