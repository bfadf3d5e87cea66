"""Paired video edits: real footage, and the same with one line replaced, removed or added."""
