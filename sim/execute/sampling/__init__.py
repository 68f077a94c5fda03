"""Finds the threadgroups that repeat others, and so need not be executed."""
