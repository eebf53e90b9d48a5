"""Judging what a change to a rule means, from cue words and, if one is given, an entailment model."""
