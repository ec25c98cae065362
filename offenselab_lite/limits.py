"""Lists every limit on input, as the manual does. Input past a limit is refused at once."""

MAX_POST_CHARACTERS = 100_000

# These limits apply to files.
# This also keeps a stray quote from reading a whole file into memory.
MAX_LINE_CHARACTERS = 50_000_000
MAX_COLUMNS = 100_000  # This applies to CSV and TSV.
MAX_JSON_CHARACTERS = 200_000_000  # This applies to one document. JSON Lines may be any length.
MAX_JSON_KEYS = 2_000
MAX_JSON_NESTING = 100
MAX_PACKING_RATIO = 1_000
UNPACKED_BYTES_AT_ANY_RATIO = 50_000_000
MAX_SHEET_ROWS = 1_048_576
MAX_SHEET_COLUMNS = 16_384
MAX_LABELS = 100

# These limits apply to the server's requests.
MAX_HEADER_BYTES = 65_536
MAX_PIPELINED = 100  # A connection may send this many requests ahead of their answers.
MAX_BODY_BYTES = 2_097_152
MAX_NESTING = 20
MAX_VALUES = 10_000  # Strings, brackets and commas each count as a value.
MAX_POSTS = 1_000  # This also limits the parts of a batch.
MAX_POSTS_TO_EXPLAIN = 20
MAX_TOKENS = 2_000_000  # Tokens are counted after cleaning. A full body of prose has fewer.
MAX_COMMENT_BYTES = 20_480  # This is Perspective's own limit.
MAX_OPEN_REQUESTS = 512
SECONDS_TO_SEND = 10  # The headers get this long from their first byte, and so does the body.
SECONDS_IDLE = 75  # Clients and load balancers reuse a connection for up to 60 seconds.
SECONDS_TO_FINISH = 5  # This counts from SIGTERM. Docker kills a server after 10 seconds.
