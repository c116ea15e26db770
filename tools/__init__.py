"""Programs that write committed files from mathematics and measurement."""
