"""Everything that talks: the relay, buyers, sellers, models, runs, evals and the sandbox."""
