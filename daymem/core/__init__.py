"""What every layer may use: shapes, settings, errors, files, workers, redaction and pictures."""
