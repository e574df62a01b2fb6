"""The twelve rules: pure functions of recorded facts and a policy, with no ORM, clock or network.

A change that could alter any past decision, or its wording, needs a new `RULES_VERSION` with the
old rules kept beside it, because replay runs the version that an order was decided under.
"""
