"""The rules: pure functions of recorded facts and a policy, with no ORM, clock or network.

An order replays under the version that decided it, so each version is a package of its own, listed
in `versions`. The rest of Kavach decides with `current`. Rules give codes and figures, which
`wording` turns into sentences when they are shown.
"""
