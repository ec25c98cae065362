"""The corpora of the ready model, each of which knows some of its nine labels, and their mix."""
