"""Every limit on what is read. Input past one is refused at once. The manual has the same table."""

MAX_POST_CHARACTERS = 100_000

# Files.
MAX_LINE_CHARACTERS = 50_000_000  # Also keeps a stray quote from reading a whole file into memory.
MAX_COLUMNS = 100_000  # Of CSV or TSV.
MAX_JSON_CHARACTERS = 200_000_000  # Of one document. JSON Lines may be any length.
MAX_JSON_KEYS = 2_000
MAX_JSON_NESTING = 100
MAX_PACKING_RATIO = 1_000
UNPACKED_BYTES_AT_ANY_RATIO = 50_000_000
MAX_SHEET_ROWS = 1_048_576
MAX_SHEET_COLUMNS = 16_384
MAX_LABELS = 100

# Requests.
MAX_HEADER_BYTES = 65_536
MAX_PIPELINED = 100  # Requests that one connection has sent ahead of their answers.
MAX_BODY_BYTES = 2_097_152
MAX_NESTING = 20
MAX_VALUES = 10_000  # Strings, brackets and commas.
MAX_POSTS = 1_000  # Or parts of a batch.
MAX_POSTS_TO_EXPLAIN = 20
MAX_TOKENS = 2_000_000  # That the model reads, after cleaning. A full body of prose has fewer.
MAX_COMMENT_BYTES = 20_480  # Perspective's.
MAX_OPEN_REQUESTS = 512
SECONDS_TO_SEND = 10  # For the headers from their first byte, and again for the body.
SECONDS_IDLE = 75  # Clients and load balancers reuse a connection for up to 60.
SECONDS_TO_FINISH = 5  # After SIGTERM. Docker kills a server after 10.
