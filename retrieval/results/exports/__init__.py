"""Accepted hits as files to hand on: tables, COCO, and marked-up sheets."""
