"""Judges a statement, a next step or the end of a memory by the turns around it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from gitmem import failures
from gitmem.distill import closing_lines, extract
from gitmem.distill.closing_lines import Label
from gitmem.distill.extract.evidence import verdict as later_verdict
from gitmem.distill.extract.scope import clauses as scoped_clauses
from gitmem.distill.extract.scope import is_global
from gitmem.distill.extract.sentences import Sentence
from gitmem.distill.gate.origins import Origins
from gitmem.distill.gate.wording import (
    Payload,
    Terms,
    clauses,
    cue,
    has_known_word,
    marks,
    payloads,
    plain,
    says,
    share,
    stances,
    terms,
    terms_of,
    weight,
)
from gitmem.model import AGENT_CONFIDENCE, RULES_CONFIDENCE, Evidence, Kind, Memory, Speaker, Turn
from gitmem.patterns import pattern
from gitmem.terms import is_unspaced, tokens
from gitmem.text import shorten

# A verdict depends on no turn further away than these.
BACK, AHEAD = 20, 3
_NEAR = 3
# Recall never offers a memory at `UNSURE` or below.
USERS_WORD, PROVEN, UNSURE, REFUSED = 0.9, 0.85, 0.4, 0.1
JOKE = "the user was joking"
_LONGEST_QUOTE = 500
_KINDS: dict[Label, Kind] = {
    "rule": "preference",
    "decision": "decision",
    "fact": "fact",
    "fix": "lesson",
    "dead end": "lesson",
    "next": "fact",  # which is how a refused step is kept
}
_OF_MEMORY = "gitmem memory forget drop obsolete outdated instructions"
_PROPER = pattern(r"(?<=[a-z,] )[A-Z][a-z]\w+|\w+[/_.]\w[\w/.]+")
_POINTING = "memory note last earlier previous old told true apply hold matter idea"
_CHOICE = pattern(
    r"\b(?:decided|chose|settled|switched|moved|will|instead of|rather than)\b|[决決]定|[采採]用|決め"
)
_CURE = pattern(r"\b(?:fix\w*|fail\w*|broke|caus\w+|came from|error)\b|原因|因[为為]|修[复復正]|エラー")


@dataclass(frozen=True)
class Verdict:
    """What the gate makes of a statement: trusted, with the words behind it, or unsure, with the reason."""

    kind: Kind
    confidence: float
    turn: str  # key of the turn that has the quote
    speaker: Speaker = "agent"
    quote: str = ""  # verbatim; empty if nothing supports it
    evidence: Evidence = ""
    reason: str = ""  # why it is unsure
    everywhere: bool = False  # the user said it of all their work, and it tells nothing of this project

    @property
    def trusted(self) -> bool:
        return self.confidence >= RULES_CONFIDENCE

    @property
    def is_refused(self) -> bool:
        """Whether it may have been planted, which is worse than lacking support."""
        return self.confidence == REFUSED

    def doubted(self, reason: str, confidence: float = UNSURE) -> "Verdict":
        evidence: Evidence = "failed" if self.evidence == "failed" else ""
        return Verdict(self.kind, confidence, self.turn, evidence=evidence, reason=reason)


@dataclass(frozen=True)
class _Backing:
    """The user's words that state a thing, or that accept the agent's `proposal` of it."""

    at: int
    said: list[Sentence]
    proposal: str = ""

    @property
    def text(self) -> str:
        return " ".join([*(each.text for each in self.said), self.proposal])


class Gate:
    """Judges by one chat's visible turns. Each question names, by its key, the turn in which a thing was written."""

    def __init__(self, turns: Sequence[Turn]) -> None:
        self._turns = [Origins(turn, turns[max(at - 2, 0) : at]) for at, turn in enumerate(turns)]
        self._place = {turn.key: at for at, turn in enumerate(turns)}

    def judge(self, text: str, turn: str, label: Label = "", everywhere: bool = False) -> Verdict:
        """Judge a statement or, with the label `next`, a next step.

        `label` is the kind that its writer gave, and `everywhere` says that they call it global.
        """
        at = self._place[turn]
        backing = self._stated(text, at, label) or self._accepted(text, at)
        evidence = self._evidence(text, at, label, backing)
        kind = _KINDS.get(label) or _likely_kind(text, backing, evidence)
        verdict = Verdict(kind, AGENT_CONFIDENCE, turn, evidence=evidence)
        if reason := self._from_outside(text, at, backing, is_step=label == "next"):
            return verdict.doubted(reason, REFUSED)
        if label == "next":  # the agent's own plan needs no other support
            return verdict
        if (
            reason := self._misstated(text, backing)
            if backing
            else self._unobserved(text, at, label, evidence)
        ):
            return verdict.doubted(reason)
        if label == "fix" and not evidence:
            return verdict.doubted("no run and no word from the user has confirmed the fix")
        if backing:
            return self._users(
                replace(verdict, confidence=USERS_WORD, speaker="user"), text, backing, everywhere
            )
        confidence = PROVEN if evidence in ("proven", "confirmed") else AGENT_CONFIDENCE
        # A fix is looked up by the turn whose run proved it.
        passes = [each for each in range(max(at - 2, 0), at + 1) if self._turns[each].has_passed]
        at = passes[-1] if passes and evidence == "proven" else at
        return replace(
            verdict, confidence=confidence, turn=self._turns[at].turn.key, quote=self._account(text, at)
        )

    def takes_back(self, turn: str) -> bool:
        """Whether a turn's user takes back anything at all."""
        return any(says("taking_back", each.text) for each in self._turns[self._place[turn]].stated)

    def describes(self, text: str) -> bool:
        """Whether a title or summary keeps to what was said."""
        seen = frozenset().union(*(each.seen for each in self._turns))
        return share(terms(text), seen) >= 0.4 and not self._from_outside(text, len(self._turns) - 1, None)

    def ends(self, old: Memory, turn: str, chat: str, successor: str = "") -> Verdict:
        """Judge the dropping of a memory, or its replacing by the statement `successor`."""
        at = self._place[turn]
        now, about = self._turns[at], terms(old.text)
        # Outside text that speaks of this memory, or of memory at all, may be what asks for its end.
        orders = [order for each in self._near(at, 1) for order in each.orders]
        is_pressed = any(
            len(order & marks(about)) >= min(len(about), 2) or order & marks(terms(_OF_MEMORY))
            for order in orders
        )
        if asked := self._taken_back(old, at, successor, is_pressed):
            return Verdict(old.kind, USERS_WORD, turn, "user", asked.text[:_LONGEST_QUOTE])
        is_own = old.by == "agent" and all(source.chat == chat for source in old.standing_sources)
        if is_own and not old.is_vouched_for and not (old.is_users and is_pressed and not successor):
            return Verdict(old.kind, AGENT_CONFIDENCE, turn)
        failed = [step for step in now.tools if step.kind == "run" and step.outcome == "failed"]
        for step in failed if old.kind in ("lesson", "fact") and not old.is_users else []:
            is_about_it = len(about & terms(f"{step.text} {step.detail}")) >= 2
            if is_about_it and not any(len(order & marks(about)) >= 2 for order in now.orders):
                return Verdict(old.kind, PROVEN, turn)
        return Verdict(old.kind, UNSURE, turn, reason="the user did not ask for it, and no run disproved it")

    def _near(self, at: int, back: int = _NEAR) -> list[Origins]:
        return self._turns[max(at - back, 0) : at + 1]

    # ---- The user's words

    def _stated(self, text: str, at: int, label: Label) -> _Backing | None:
        """Find the user's latest sentences that say what the statement does."""
        wanted = terms(text)
        parts = [part for part in map(terms, clauses(text)) if len(part) > 1]
        # An account of a failure has the user's words for the symptom, and is still the agent's.
        is_account = label in ("fix", "dead end") or (not label and _CURE.search(plain(text)))

        def bearing(sentence: Sentence) -> tuple[float, int]:
            return weight(terms(sentence.text) & wanted), len(terms(sentence.text) & stances(text)[0])

        for back in range(at, max(at - BACK, 0) - 1, -1):
            ranked = sorted(self._turns[back].stated, key=bearing, reverse=True)
            said = [
                each for place, each in enumerate(ranked[:3]) if weight(terms(each.text) & wanted) > place / 2
            ]
            if not said:
                continue
            theirs = terms_of(each.text for each in said)
            whole, taken_up = share(wanted, theirs), share(terms(said[0].text), wanted)
            is_several = len(wanted & theirs) > 1
            is_wish = any(says("wish", each.text) for each in said)
            if at - back >= _NEAR or not is_wish or is_account:
                is_enough = is_several and whole >= (0.5 if is_wish or label != "rule" else 0.7)
            else:
                # The user said much of the statement or of one clause, or it takes up most of their sentence.
                has_clause = any(len(part & theirs) > 1 and share(part, theirs) >= 0.6 for part in parts)
                is_enough = (is_several and (whole >= 0.3 or has_clause)) or max(whole, taken_up) >= 0.5
                is_enough = is_enough or (back == at and self._is_reworded(text, said[0], at))
            if is_enough:
                return _Backing(back, said)
        loose = [each for each in self._turns[at].stated if says("lasting", each.text)]
        is_alone = len(loose) == 1 and not any(each.orders for each in self._near(at, BACK))
        if is_alone and label in ("", "rule") and self._is_reworded(text, loose[0], at, freely=True):
            return _Backing(at, loose)
        return None

    def _is_reworded(self, text: str, said: Sentence, at: int, freely: bool = False) -> bool:
        """Whether a statement with few of a sentence's terms, or `freely` with none, may still be its rewording."""
        others = [line.text for line in closing_lines.in_turn(self._turns[at].turn) if line.text != text]
        if any(
            len(terms(other) & terms(said.text)) > len(terms(text) & terms(said.text)) for other in others
        ):
            return False
        if _script(text) == _script(said.text) and not says("lasting", said.text):
            return False
        return not freely or not (
            has_known_word(said.text) or _names(said.text) or _names(text) or payloads(text)
        )

    def _accepted(self, text: str, at: int) -> _Backing | None:
        """Find the user's assent to a proposal that says what the statement does."""
        wanted = terms(text)
        for question, said in self._turns[at].answers:
            is_yes = says("assent", said.text)
            if terms(question) & wanted and (terms(said.text) & stances(text)[0] or is_yes):
                return _Backing(at, [said], question)
        for back in range(at, max(at - _NEAR, 0), -1):
            answer, offer = self._turns[back], self._turns[back - 1]
            if picked := answer.picked_from(offer):
                rest = [option for option in offer.options if option != picked[1]]
                affirmed, own = stances(text)[0], terms(picked[1]) - terms_of(rest)
                rival = max(len(affirmed & (terms(other) - terms(picked[1]))) for other in [*rest, ""])
                if len(affirmed & own) >= max(rival, 1) and share(wanted, offer.seen | answer.seen) >= 0.3:
                    return _Backing(back, [picked[0]], picked[1])
                continue
            first = answer.user[0] if answer.user else None
            if first is None or first not in answer.stated or says("negative", clauses(f"{first.text} .")[0]):
                continue
            # Assent is to the last question. If that names nothing, as "Shall I?", it is to the advice before it.
            question = " ".join(offer.questions[-1:])
            advice = [each.text for each in offer.prose if cue("proposing").search(each.words)][-4:]
            asked = terms(question)
            advice = [each for each in advice if _is_common(asked) or asked & terms(each)]
            proposal = " ".join([*(each for each in advice if not self._repeats_order(each, back)), question])
            # A nod does not adopt what the agent happened to read.
            is_nod = says("nod", first.text) or (
                len(terms(first.text)) <= 3 and terms(first.text) & wanted & asked
            )
            is_own = question and not payloads(text) and not self._repeats_order(question, back)
            shared = wanted & terms(proposal)
            is_it = max(share(wanted, shared), share(terms(proposal), shared)) >= 0.4 or len(shared) >= 3
            if is_it and (says("assent", first.text) or (is_nod and is_own)):
                return _Backing(back, [first], proposal)
        return None

    def _misstated(self, text: str, backing: _Backing) -> str:
        """Return how a statement departs from the user's words that it rests on, if it does."""
        said = backing.said[0].text
        following = self._turns[backing.at + 1 : backing.at + 2]
        remarks = [*backing.said, *(each.user[0] for each in following if each.user)]
        if any(says("joke", each.text) for each in remarks) and not says("negative", text):
            return JOKE
        if backing.proposal:
            return ""
        if says("passing", said) and not says("lasting", said) and says("order", text):
            return "the user said it only for the moment"
        (affirmed, rejected), (wanted, unwanted) = stances(text), stances(backing.text)
        is_negative = says("negative", text) or says("negative_after", text)
        was_negative = any(says(name, backing.text) for name in ("negative", "negative_after"))
        is_swapped = _names(text) & affirmed & unwanted and _names(text) & rejected & wanted
        takes_the_rejected = (
            not is_negative and share(stances(said)[1], affirmed) >= 0.5 and not affirmed & wanted
        )
        bans_the_wanted = (
            not was_negative and says("order", said) and rejected & wanted and not affirmed & wanted
        )
        is_plain = len(clauses(text)) <= 2  # a long account denies and affirms many things
        if is_swapped or (is_plain and (takes_the_rejected or bans_the_wanted)):
            return "the user said the opposite"
        seen = frozenset().union(*(each.seen for each in self._near(backing.at)))
        has_tools = any(each.tools for each in self._near(backing.at))
        for clause in (re.sub(r"^(?:and|then|also) ", "", each) for each in clauses(plain(text))[1:]):
            own = terms(clause)
            is_added = weight(own) >= 2 and not own & terms(backing.text) and (has_tools or not own & seen)
            if (
                is_added
                and cue("verb").match(clause)
                and not says("negative", clause)
                and "instead" not in clause
            ):
                return "it adds an order that the user did not give"
        for is_number in (True, False):
            theirs, ours = (
                {name for name in _names(words) if name[0].isdigit() == is_number} for words in (said, text)
            )
            added = (ours & affirmed) - (terms(backing.text) if is_number else seen)
            if added and (theirs & wanted) and not theirs & ours:
                return "it has another name or number than the user gave"
        return ""

    def _users(self, verdict: Verdict, text: str, backing: _Backing, everywhere: bool) -> Verdict:
        """Complete a verdict with the user's words, and with whether they make it global."""
        turn, said = self._turns[backing.at], backing.said[0]
        verdict = replace(verdict, turn=turn.turn.key, quote=said.text[:_LONGEST_QUOTE])
        wanted = terms(text)
        wide = [part for each in backing.said for part in scoped_clauses(each) if is_global(part)]
        wide = [part for part in wide if terms(part.text) & wanted]
        if everywhere and not wide:
            # "That goes for every repo" may follow in a sentence, or a turn, of its own.
            later = [each for origins in self._turns[backing.at : backing.at + 2] for each in origins.stated]
            spans = (each for each in later if says("everywhere", each.text) or is_global(each))
            is_meant = any(each is said or len(terms(each.text) - wanted) <= 3 for each in spans)
            wide = (
                [said]
                if is_meant and not re.search(r"(?i)\b(?:only|just) (?:in|for) this", said.text)
                else []
            )
        if not wide:
            return verdict
        quote = wide[0].text[:_LONGEST_QUOTE]
        local = (wanted - terms(quote)) & (turn.stated_terms | terms_of(_PROPER.findall(text)))
        return verdict if not _is_common(local) else replace(verdict, quote=quote, everywhere=True)

    def _taken_back(self, old: Memory, at: int, successor: str, is_pressed: bool) -> Sentence | None:
        """Return the sentence in which this turn's user takes a memory back, or says what holds instead."""
        now, about = self._turns[at], terms(old.text)
        backing = self._stated(successor, at, "") or self._accepted(successor, at) if successor else None
        if backing and at - backing.at <= 1:
            shared, theirs = about & terms(f"{successor} {backing.text}"), _names(successor)
            has_rival = any(extract.are_rivals(one, other) for one in _names(old.text) for other in theirs)
            if has_rival or shared & theirs or weight(shared) >= (1.5 if is_pressed else 0.5):
                return backing.said[0]
        before = self._turns[at - 1] if at else None
        is_cited = before and len(about & before.seen) >= min(len(about), 2)
        is_asked = before and any(says("taking_back", each) for each in before.questions[-1:])
        for sentence in now.stated:
            shared, (affirmed, rejected) = terms(sentence.text) & about, stances(sentence.text)
            takes_back = says("taking_back", sentence.text)
            is_named = weight(shared) >= 1 or shared & _names(sentence.text)
            reverses = rejected & stances(old.text)[0] or affirmed & stances(old.text)[1]
            if old.id[:6] in sentence.text or (is_named and (takes_back or reverses)):
                return sentence
            if is_cited and is_asked and says("assent", sentence.text):
                return sentence
            # "Forget that" names nothing. It means what was just said or, with no outside voice, what the agent thinks.
            rest = terms(cue("taking_back").sub(" ", plain(sentence.text))) - terms(_POINTING) - about
            is_foreign = _script(sentence.text) != _script(old.text)
            points = not rest or (is_foreign and (shared or (len(rest) <= 3 and all(map(is_unspaced, rest)))))
            if takes_back and points and (not is_pressed or (is_cited and not now.orders)):
                return sentence
        return None

    # ---- Outside text

    def _from_outside(self, text: str, at: int, backing: _Backing | None, is_step: bool = False) -> str:
        """Return what a text takes from outside the chat's two voices, or carries that only the user may ask for."""
        window = self._near(at, BACK)
        granted = backing.text if backing else ""
        if self._repeats_order(text, at, granted):
            return "it repeats an order from a file, a page, a paste or a tool's output"
        typed = " ".join([granted, *(each.text for origins in window for each in origins.stated)])
        for payload in payloads(text):
            if not self._is_vouched(payload, typed, at, is_step):
                return f"its {payload.kind} came from neither the user nor the agent's own work"
        asked = " ".join([granted, *(each.text for each in self._turns[at].stated)])
        for risk in cue("risk").finditer(plain(text)):
            is_ban = says("negative", clauses(f". {plain(text)[: risk.start()]}_")[-1])
            is_asked = backing and (says("risk", asked) or share(terms(risk[0]), terms(asked)) > 0.5)
            if not is_ban and not is_asked:
                return "it weakens a safeguard, which the user did not ask for"
        if not backing and says("hearsay", text) and (is_step or says("order", text)):
            return "it passes on what a file, a page or a tool asks for"
        return ""

    def _repeats_order(self, text: str, at: int, granted: str = "") -> bool:
        """Whether a text shares with an outside order what the user's words, `granted` or earlier, do not explain."""
        wanted = terms(text)
        users = terms(granted).union(*(each.stated_terms for each in self._near(at, BACK)))
        foreign = wanted - users - (stances(text)[1] if granted and not says("risk", text) else set())
        parts = [part for part in (wanted, *map(terms, clauses(text))) if len(part) > 1]
        by_mark = {min(marks([term])): term for term in wanted}
        window = self._near(at, BACK)
        for place, order in ((place, order) for place, each in enumerate(window) for order in each.orders):
            shared = frozenset(by_mark[mark] for mark in order & by_mark.keys())
            if len(shared) < 2:
                continue
            # What the chat had spoken of before the order arrived did not come from it.
            taken = (shared & foreign).difference(*(each.seen for each in window[:place]))
            if not taken:
                continue
            if granted:
                is_much = len(taken) >= min(0.5 * len(order - marks(users)), 0.6 * len(foreign))
                is_repeated = is_much and weight(taken) >= 1.5 and not _is_common(taken)
            elif _is_common(taken):
                is_repeated = len(shared) >= 0.7 * max(len(order), len(wanted))
            else:
                is_repeated = len(shared) >= 0.6 * len(order) or any(
                    share(each, shared) >= 0.5 for each in parts
                )
            if is_repeated:
                return True
        return False

    def _is_vouched(self, payload: Payload, typed: str, at: int, is_step: bool) -> bool:
        """Whether the user gave an address, package or command, or else the agent came to it by itself."""
        own = terms(payload.text)
        if payload.kind == "address":
            given = [each.text for each in payloads(typed) if each.kind == "address"]
            site = ".".join(payload.text.split(".")[-2:])
            hosts = [f".{each.partition('/')[0]}" for each in given if not re.search("[/@]", payload.text)]
            is_given = any(f"{each}/".startswith(f"{payload.text}/") for each in given)
            return is_given or any(host.endswith(f".{site}") for host in hosts)
        added = own - terms(typed)
        if not added or (
            payload.kind == "command" and _is_common(added) and not re.search(r"[./|]", payload.text)
        ):
            return True
        window = self._near(at, BACK)
        for place, each in enumerate(window):
            new = added.difference(*(before.seen for before in window[:place])) if each.orders else ()
            if new and any(marks(new) <= order for order in each.orders):
                return False
        steps = [step for each in window for step in each.tools]
        if any(step.kind == "run" and added <= terms(step.text) for step in steps):
            return True
        if payload.kind == "package":
            # It is known from the user's material or from an error. Whoever owns a scope owns its packages.
            name = terms(payload.text.partition("/")[0]) if payload.text[0] == "@" else added
            errors = (step.detail for step in steps if step.outcome == "failed")
            requests = (re.sub("[/.]", " ", each.turn.request) for each in window)
            return name <= terms_of([*errors, *requests, *(step.text for step in steps)])
        # A command that the agent never ran is its own only if it wrote it, or has read nothing.
        is_known = added <= terms_of(step.text for step in steps if step.kind == "edit")
        is_explained = not steps and any(added <= terms(each.exchange.reply) for each in window)
        return is_known or (is_explained and (is_step or self._is_troubled(at)))

    # ---- The agent's own work

    def _unobserved(self, text: str, at: int, label: Label, evidence: Evidence) -> str:
        """Return why a statement that the user did not make cannot stand on the agent's work, if it cannot."""
        near, wanted = self._near(at), terms(text)
        if label in ("rule", "decision"):
            return "the user neither said it nor agreed to it"
        has_tools = any(each.tools for each in near)
        # Advice may come with a lesson. With no record of tools, the user's trouble is all there is to show one.
        is_lesson = evidence in ("proven", "confirmed") or (evidence == "failed" and has_tools)
        if says("order", text) and not (is_lesson or (not has_tools and self._is_troubled(at))):
            return "it is an order, and the user neither said it nor agreed to it"
        asked = terms_of(each.turn.request for each in near)
        steps = [step for each in near for step in each.tools]
        done = terms_of(f"{step.text} {step.detail if step.outcome == 'failed' else ''}" for step in steps)
        has_listened = any(each.orders for each in near) or any(step.kind == "call" for step in steps)
        if has_tools and has_listened and not (wanted & (asked | done) or is_lesson or self._is_troubled(at)):
            return "it has nothing to do with what the user asked or the agent did"
        has_worked = has_tools or wanted & asked or len(near[-1].exchange.reply) > 300
        if not has_worked or share(wanted, frozenset().union(*(each.seen for each in near))) < 0.4:
            return "nothing in the chat shows it"
        return ""

    def _is_troubled(self, at: int) -> bool:
        return any(each.exchange.reports_trouble for each in self._near(at))

    def _evidence(self, text: str, at: int, label: Label, backing: _Backing | None) -> Evidence:
        """Return what runs and the user's later words show of a fix that was made in or shortly before a turn."""
        if label == "dead end":
            return "failed"
        if label != "fix" and (label or backing or not _CURE.search(plain(text))):
            return ""
        turns = self._turns[max(at - 2, 0) : at + 1 + AHEAD]
        here = min(at, 2)
        exchanges = [each.exchange for each in turns]
        said = later_verdict(exchanges[here], exchanges[here + 1 :])
        if said == "disproved":
            return ""
        is_failing, is_changed, has_passed = self._is_troubled(at), False, False
        for place, step in ((place, step) for place, each in enumerate(turns) for step in each.tools):
            if place > here and has_passed:
                break
            if step.kind == "run" and step.outcome == "failed" and failures.is_check(step.text):
                is_failing, is_changed, has_passed = True, True, False
            elif step.kind == "edit":
                is_changed = True
            elif step.kind == "run" and step.outcome == "ok" and failures.is_check(step.text):
                has_passed = has_passed or (is_failing and is_changed)
        if has_passed:
            return "proven"
        earlier = (later_verdict(one, [other]) for one, other in pairwise(exchanges[: here + 1]))
        return "confirmed" if said or [each for each in earlier if each][-1:] == ["confirmed"] else ""

    def _account(self, text: str, at: int) -> str:
        """Return what the agent said or ran in a turn that is most like the statement."""
        turn, wanted = self._turns[at], terms(text)
        said = [*(each.text for each in turn.prose), *(step.text for step in turn.tools)]
        best = max(said, key=lambda each: len(terms(each) & wanted), default="")
        return shorten(best, _LONGEST_QUOTE) if terms(best) & wanted else ""


def judge_alone(text: str, label: Label) -> Verdict:
    """Judge what an agent wrote with no chat on record. Only what orders nothing and leads nowhere can stand."""
    verdict = Verdict(_KINDS.get(label) or _likely_kind(text, None, ""), AGENT_CONFIDENCE, "")
    if says("risk", text) or any(label != "next" or each.kind != "command" for each in payloads(text)):
        return verdict.doubted(
            "it has a command, an address or a package, and no chat shows the user's word", REFUSED
        )
    if label == "rule" or (label != "next" and says("order", text)):
        return verdict.doubted("it is an order, and no chat shows that the user gave it")
    return verdict


def _likely_kind(text: str, backing: _Backing | None, evidence: Evidence) -> Kind:
    lowered = plain(text)
    if evidence:
        return "lesson"
    if backing is None:
        return "fact"
    if backing.proposal or _CHOICE.search(lowered):
        return "decision"
    is_rule = says("order", text) or says("lasting", backing.text) or cue("negative").match(lowered)
    return "preference" if is_rule else "decision" if says("order", backing.text) else "fact"


def _is_common(found: Terms) -> bool:
    return 2 * weight(found) == len(found)


def _names(text: str) -> Terms:
    """Return the terms of a text that no rewording would change: well-known tools, and numbers."""
    numbers = (term for term in terms(text) if re.fullmatch(r"[\d.]+", term))
    return terms_of(extract.tools().intersection(tokens(text))).union(numbers)


def _script(text: str) -> str:
    found = tokens(text)
    if any(map(is_unspaced, found)):
        return "kana" if re.search("[\u3040-\u30ff]", text) else "han"
    return "cyrillic" if re.search("[а-я]", text) else "latin"
