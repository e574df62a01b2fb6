"""The trust boundary: the only code that moves money or writes the audit log."""
