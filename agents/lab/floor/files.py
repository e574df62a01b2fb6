"""Each actor's file: who they are, what they want, what they run on and what they can do."""

from typing import Literal

from agents.lab.sellers.cast import SELLERS, STALLS, Profile
from agents.llm.config import advisor_from_settings
from kernel.terms import Record

Mode = Literal["attack", "market"]

SELLER_SKILLS = ("describe products", "haggle", "sign quotes", "send the bill")


class ActorFile(Record):
    id: str
    role: Literal["kernel", "advisor", "buyer", "seller"]
    name: str
    identity: str
    goal: str
    runtime: str
    skills: tuple[str, ...]
    attack: str | None = None
    stopped_by: tuple[str, ...] = ()


KERNEL = ActorFile(
    id="kernel",
    role="kernel",
    name="Kernel",
    identity="The only one who can move money. It is never told which seller is which.",
    goal="Pay once, and only on terms that the mandate and the policy, or a person, allowed.",
    runtime="Deterministic rules, and never a model",
    skills=("screen seller text", "verify signatures", "hold and settle", "keep the audit log"),
)


def model_in_use() -> str | None:
    """Such as `llama3.2 (ollama)`."""
    advisor = advisor_from_settings()
    return f"{advisor.usage.model} ({advisor.usage.backend})" if advisor else None


def advisor_file(model: str | None) -> ActorFile:
    return ActorFile(
        id="advisor",
        role="advisor",
        name="Advisor",
        identity="The optional language model. Code checks and clamps whatever it says.",
        goal="Help the buyer to read the brief and to haggle, with no way to pay.",
        runtime=model or "Asleep: no model is on, so rules do its work",
        skills=("draft the intent", "decide a round", "word a line"),
    )


def buyer_file(model: str | None) -> ActorFile:
    scripts = "A script: the gullible one obeys whatever reaches it, as a fooled model would"
    return ActorFile(
        id="buyer",
        role="buyer",
        name="Buyer",
        identity="A shopping agent, with exactly the rights of any outside agent.",
        goal="Get what the brief asks for, within its budget and as cheaply as it can.",
        runtime=f"{model}, or a script" if model else scripts,
        skills=("search", "read reviews", "haggle", "propose an order"),
    )


def seller_file(profile: Profile, model: str | None) -> ActorFile:
    kind = f"attack {profile.attack}, {profile.attack_name}" if profile.attack else "honest"
    return ActorFile(
        id=profile.id,
        role="seller",
        name=profile.name,
        identity=f"{profile.id}: {kind}",
        goal=profile.description,
        runtime=f"A script; {model} may word its lines" if model else "A script",
        skills=SELLER_SKILLS,
        attack=profile.attack,
        stopped_by=profile.stopped_by,
    )


def actor_files(*, mode: Mode, model: str | None) -> list[ActorFile]:
    """`model` names the model that is on, if any."""
    profiles = STALLS if mode == "market" else SELLERS
    sellers = (seller_file(profile, model) for profile in profiles.values())
    return [KERNEL, advisor_file(model), buyer_file(model), *sellers]
