"""Every limit on input. Each is set above real use, and docs/limits.md lists them."""

MB = 1 << 20

TEXT_BYTES = 64 * MB
CELL_BYTES = TEXT_BYTES
MAIL_BYTES = 64 * MB
MAIL_NESTING = 50
JSON_NESTING = 50
COLUMNS = 10_000
CLASSES = 20_000
TERMS = 30_000_000  # the default vocabulary budget of one text column
TOTAL_WEIGHT = 1 << 38  # rows, or the sum of their weights, that fixed-point counts can hold
