"""The judge: a hosted model that is asked about commands which the offline rules cannot settle."""
