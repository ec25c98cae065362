"""The corpora of the ready model, each of which knows some of its seven labels, and their mix."""
