"""The language rules: pure functions from a chat's turns to what is worth remembering.

docs/memory.md says how memory is chosen. A *cue* is a named pattern of words, which each file in languages/
defines for its language. The modules, from the bottom up:

language, terms, sentences, pastes, exchange   who really said which sentence
subjects, scope, trust, wording                what a sentence is about, whether it is trusted, and how to put it
statements                                     the user's rules, decisions and facts
evidence, diagnosis, lessons                   what failed and what mended it
findings, summary, next_step, completion       a chat's memories, its heading, and whether a step was done
claims, relation                               whether one statement repeats or reverses another
"""

from gitmem.distill.extract.completion import finishes
from gitmem.distill.extract.exchange import REACH
from gitmem.distill.extract.findings import find
from gitmem.distill.extract.relation import announces_change, are_rivals, kindred_words, relate, side_of
from gitmem.distill.extract.subjects import tools
from gitmem.distill.extract.summary import summarize

__all__ = [
    "REACH",
    "announces_change",
    "are_rivals",
    "find",
    "finishes",
    "kindred_words",
    "relate",
    "side_of",
    "summarize",
    "tools",
]
