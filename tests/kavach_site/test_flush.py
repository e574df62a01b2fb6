import pytest
from django.core.management import call_command
from django.db import connection

from kernel.models import Event
from kernel.store.triggers import triggers_missing
from tests.support import cast


@pytest.mark.django_db(transaction=True)
def test_transactional_tests_can_empty_the_log_and_keep_its_triggers():
    cast.wallet()
    call_command("flush", interactive=False, verbosity=0)
    assert (Event.objects.count(), triggers_missing(connection)) == (0, [])
