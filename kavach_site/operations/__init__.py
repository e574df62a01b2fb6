"""What operators watch and keep: health, metrics, logs, checks and backups."""
