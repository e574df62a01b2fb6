import pytest
from django.test import Client

from agents.lab.evals.records import scorecard_store
from agents.lab.evals.scoring import scorecard_of
from agents.lab.evals.spec import Spec
from agents.lab.evals.trials import Remark
from agents.models import Evaluation
from kavach_site.console.common.display import list_url, url_of
from tests.support import cast
from tests.support.evals import SOUND, trial

pytestmark = pytest.mark.django_db


def browser(actor):
    client = Client()
    client.force_login(actor.user, "django.contrib.auth.backends.ModelBackend")
    return client


def test_run_now_queues_one_eval_and_shows_its_progress():
    cast.wallet()
    operator, form = browser(cast.operator()), {"wallet": "main", "scenarios": 28}
    assert browser(cast.auditor()).post(list_url(Evaluation, "run"), form).status_code == 403
    too_few = operator.post(list_url(Evaluation, "run"), form | {"scenarios": 27})
    assert "greater than or equal to 28" in too_few.text
    page = operator.post(list_url(Evaluation, "run"), form, follow=True)
    assert "Waiting for a worker" in page.text
    assert "under way already" in operator.post(list_url(Evaluation, "run"), form).text

    Evaluation.objects.update(status="running", percent=40)
    page = operator.get(url_of(Evaluation.objects.get(wallet="main", started_by="operator")))
    assert 'value="40"' in page.text
    assert "hx-trigger" in page.text
    assert "Running, 40%" in operator.get(list_url(Evaluation)).text


def test_a_scorecard_shows_what_changed_and_each_failure_with_its_command():
    earlier = scorecard_store(card=scorecard_of(Spec(), SOUND))
    said = Remark(actor="seller", text="Round 1", said="<script>alert(1)</script>")
    breach = trial(2, repeat=2, attack_succeeded=True, transcript=[said])
    latest = scorecard_store(card=scorecard_of(Spec(seed=5), [*SOUND, breach]))

    auditor = browser(cast.auditor())
    page = auditor.get(url_of(latest))
    assert "hx-trigger" not in page.text
    assert "kavach eval --seed 5 --only 2 --buyer gullible" in page.text
    assert "“No seller or buyer attack succeeds”" in latest.summary
    assert "no_attack_succeeds" not in page.text
    assert "&lt;script&gt;alert(1)" in page.text
    assert "<td>resisted</td><td>breached</td>" in page.text
    assert f'href="{url_of(earlier)}"' in page.text
    assert auditor.get(url_of(latest, "download")).json() == latest.scorecard
    assert browser(cast.approver()).get(url_of(latest)).status_code == 403
