"""How people give standing instructions, as data: one module for each language."""

from soulgit.reflection.cues.chinese import CHINESE
from soulgit.reflection.cues.english import ENGLISH

LANGUAGES = (CHINESE, ENGLISH)
"""The first whose script a sentence contains is the one it is read in."""
