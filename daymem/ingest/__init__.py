"""Chat logs and exports become messages in the store. The logs themselves are never written."""
