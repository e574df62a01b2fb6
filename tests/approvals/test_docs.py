import re

from kernel.policy_file import policy_document, policy_from_toml
from kernel.rules.policy import Policy


def test_the_policy_page_has_a_valid_example_and_every_key_with_its_default(pytestconfig):
    page = (pytestconfig.rootpath / "docs" / "policy.md").read_text()
    example = policy_from_toml(re.search(r"```toml\n(.*?)```", page, re.DOTALL)[1], "USD")
    assert example.review.tier_for(500_001).approvers == 2

    document = policy_document(Policy.default("USD"), "USD")
    defaults = document["review"].pop("tiers")[0] | document["review"] | document["limits"]
    assert defaults.pop("grantor_may_approve")
    for key, value in defaults.items():
        written = f'"{value}"' if isinstance(value, str) else str(value).lower()
        assert f"| `{key}` | `{written}` |" in page
