"""Dataset readers, protocols, batch runs and reports."""
