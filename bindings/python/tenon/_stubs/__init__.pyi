"""What only type checkers see. The build writes the table's stubs here, beside `vocabulary`."""
