# Processes on this machine. It is the same as --workers 4.
kind: local
workers: 4
