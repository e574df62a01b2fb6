import os

from django.conf import settings


def test_each_test_process_has_the_home_that_it_made_for_itself():
    assert str(settings.KAVACH_HOME) == os.environ["KAVACH_HOME"]
