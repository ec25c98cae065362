"""Short names for what tells one run from another."""

import hashlib
import json


def short_hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:6]
