"""Probes to postings to candidate poses."""
