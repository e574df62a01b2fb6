"""The audit log: a hash chain for each subject, sealed into one Merkle log."""
