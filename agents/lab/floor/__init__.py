"""The pixel-art checkout floor: its page, and what it shows besides a run."""
