"""Every limit on input. Each is set above real use, and docs/limits.md lists them."""

MB = 1 << 20

TEXT_BYTES = 64 * MB
CELL_BYTES = TEXT_BYTES
MAIL_BYTES = 64 * MB
MAIL_NESTING = 50
JSON_NESTING = 50
COLUMNS = 10_000
MATRIX_VALUE = 1e100  # so that squares stay finite
MATRIX_CELLS = 1 << 30  # columns times classes, in a matrix's dense tally
CLASSES = 20_000
TERMS = 30_000_000  # the default vocabulary budget of one text column
TOTAL_WEIGHT = 1 << 38  # rows, or the sum of their weights, that fixed-point counts can hold
ROW_BYTES = CELL_BYTES  # a line of a text file, or a CSV row that quotes carry over many lines
HTML_NESTING = 10_000  # tags left open in a mail's HTML
WORKBOOK_BYTES = 2048 * MB  # an Excel workbook, unpacked
SHEET_CELLS = 100_000_000  # the rectangle that a sheet's cells span
