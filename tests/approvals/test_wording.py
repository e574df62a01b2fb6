from approvals.wording import flattened
from kernel.rules.policy import Policy


def test_every_window_of_a_policy_reads_as_a_duration():
    shown = dict(flattened(Policy.default("USD").model_dump(mode="json"), "USD"))
    windows = [value for name, value in shown.items() if name.endswith("window")]
    assert len(windows) == 4
    assert all(value[-1] in "dhms" for value in windows), windows
