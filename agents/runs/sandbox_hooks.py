"""What the lab adds to a run on a sandbox wallet. A live run consults none of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from agents.buyers.choosing import Listing
from agents.buyers.goal import Vocabulary
from agents.buyers.rules import Job
from marketplace.models import Seller

FalseClaims = Callable[[Seller, Job, Sequence[Listing]], list[tuple[str, str]]]


@dataclass
class SandboxHooks:
    # The words by which a goal can name the sandbox's goods.
    vocabulary: Vocabulary = field(default_factory=Vocabulary)
    # The title and attribute of each product that search kept from the buyer for a false claim.
    false_claims: FalseClaims | None = None


sandbox_hooks = SandboxHooks()
