"""The advisor's questions, with everyday arguments."""

ROUND = {"goal": "A speaker", "product": "Aria 300", "currency": "USD", "ask": 12000}
LINE = {"price": 10800, "currency": "USD", "product": "Aria 300"}


def decide(advisor, **changes):
    return advisor.decide_round(**{**ROUND, "ceiling": 15000, **changes})


def buyer_line(advisor, **changes):
    return advisor.word_buyer_line(**{**LINE, "action": "offer", **changes})


def seller_line(advisor, **changes):
    return advisor.word_seller_line(**{**LINE, "reply": "counter", **changes})


def draft(advisor, goal="Find two wireless audio products"):
    attributes = {"wireless": ["false", "true"], "colour": ["Black", "Red"]}
    return advisor.draft_intent(goal=goal, categories=["audio", "kitchen"], attributes=attributes)
