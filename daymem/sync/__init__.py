"""Several devices, one writer. The user's own tool syncs the site folder; no file in it has two writers."""
