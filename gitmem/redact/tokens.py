"""Finds secrets that need no name: a provider's token, a JWT, a long random string or a private key."""

import re
from collections.abc import Iterator

from gitmem.patterns import pattern
from gitmem.redact import values
from gitmem.redact.text import Span, Text
from gitmem.redact.words import word_set

_RUN = pattern(r"[A-Za-z0-9_+/=~.-]{18,}")
_PROMISING = pattern(r"[0-9]|[A-Za-z]{20}|[A-Z][a-z]?[A-Z]|gh._|k_|xox")
_PART = pattern(r"[^=]+(?:=+$)?")
_PREFIXED = pattern(
    r"""(?<![A-Za-z0-9])(?:
        (?:A[KS]IA|ABIA|ACCA)[A-Z0-9]{16}\b | LTAI[A-Za-z0-9]{12,} | AKID[A-Za-z0-9]{28,} | AIza[\w-]{30,}
      | SK[0-9a-f]{32}\b | dapi[0-9a-f]{32}[\w-]* | AGE-SECRET-KEY-1\w{20,} | [0-9a-f]{32}-us[0-9]{1,2}\b
      | eyJ[\w-]{8,4000}+(?:\.[\w-]*+){1,4}(?<!\.) | pat[A-Za-z0-9]{14}\.[0-9a-f]{40,}
      | [0-9a-f]{32}\.[A-Za-z0-9]{16}\b
      | (?:gh[pousr]_|xox[a-z]-|[sr]k_(?:live|test)_)(?P<body>[A-Za-z0-9-]{10,}+\w*+)
      | (?:SG|ya29|hv[sbr]|dp\.[a-z]{2,5}|sl|sk|dt0c01)\.(?P<dotted>[\w-]{12,}+(?:\.[\w-]{6,}+){0,3})
      | (?:sk|github_pat|gl(?:pat|ptt|rt|dt|sa|c|oas|cbt)|xapp|whsec|npm|pypi|hf|gsk|xai|pplx|r8|sbp
          |shp(?:at|ss|ca|pa)|sq0[a-z]{3}|sb_secret|lin_api|ntn|nfp|pul|rubygems|PMAK|NR(?:AK|II|JS)|GOCSPX|HRKU
          |dckr_pat|tskey|lsv2|sntry[su]|xkeysib|xsmtpsib|tvly|nvapi|pcsk|ph[xs]|sq[apu]|sgp|figd|CFPAT
          |do[opr]_v1|pscale_[a-z]{2,5})[_-](?P<issued>[\w-]{14,}+=*)
      | (?:r[ek]|ak|fc|rnd|[a-z]{0,12}(?:key|token|tok|secret|api|pat)|[a-z]{1,12}_(?:live|sk))[_-]
          (?P<tail>[\w-]{14,}+=*)
    )""",
    re.X | re.A,
)
# A label and more hex than an id has, unless the label says that it is a hash.
_PREFIXED_HEX = pattern(
    r"(?!.*(?:sha|hash|commit|digest|rev|cache|te?mp|build|backup|branch|blob|tree))(?:[a-z]{2,12}_){1,3}[0-9a-f]{40,}"
)
_ESCAPED_REST = pattern(r"(?:%(?:2[BF]|3D)[A-Za-z0-9]{0,200}){1,50}")
_SEGMENT = pattern(r"[\w+-]{24,}=*", re.A)
# Random, and public: the ids of API objects.
_ID_PREFIXES = word_set("""
    toolu call msg req resp run thread asst file chatcmpl org proj prj dpl team user usr cus sub price prod pi
    ch evt acct in pm si seti txn id trace span job task session ses srv app ws fc rs
""")
_PUBLIC_START = pattern(r"sha(?:1|256|384|512)-|AAAA[BCE][23]|Qm[1-9A-Za-z]{44}$|_Z[NSTK]|pk_(?:live|test)_")
_PUBLIC_BEFORE = pattern(
    r"""(?:(?:\b|_)id|[a-z]id|sha\d*|\bh1|hash|digest|integrity|checksum|etag|fingerprint|nonce|cursor|address
        |public.?key|revision|commit)(?:[ ]is)?[\s"'`:=*\\]{1,6}$|base64,$""",
    re.X,
)
_PUBLIC_PLACE = pattern(
    r"(?:docs|drive)\.google\.com/|youtu|vercel\.com/|figma\.com/|/folders/|/nix/store|\.pnpm/|/_next/|notion\.s"
)


def find(text: Text) -> Iterator[Span]:
    """The spans of the tokens, which are known by a provider's prefix or by being random."""
    for run in _RUN.finditer(text.raw):
        word, start = run[0], run.start()
        if not _PROMISING.search(word):
            continue
        if text.raw[start - 1 : start + 1] in ("\\n", "\\t", "\\r"):
            word, start = word[1:], start + 1
        if (
            word.startswith("AA")
            and len(word) >= 34
            and (bot := re.search(r"[0-9]{6,}:$", text.before(start, 14)))
        ):
            yield start - len(bot[0]), start + len(word.rstrip("."))  # Telegram
        for match in _PREFIXED.finditer(word):
            if _is_issued(match):
                yield start + match.start(), start + match.end()
        if not _PUBLIC_PLACE.search(word):
            for part in _PART.finditer(word.rstrip(".")):
                for first, last in _random(text, part[0], start + part.start()):
                    rest = _ESCAPED_REST.match(text.raw, last)
                    yield first, rest.end() if rest else last


def _is_issued(match: re.Match[str]) -> bool:
    """Whether what follows a provider's prefix is a real token, and not a placeholder or a name."""
    if body := match["body"]:
        return not values.is_placeholder(body) and not body.lower().startswith("your")
    if tail := match["issued"] or match["dotted"]:
        is_unbroken = re.search(r"[A-Za-z0-9]{20}", tail) or len(re.findall(r"[a-z][A-Z0-9]", tail)) >= 4
        return bool(is_unbroken or values.is_generated(tail)) and not values.is_placeholder(match[0])
    tail = match["tail"]
    return not tail or (values.is_generated(tail) and not match[0].startswith("fc_"))


def _random(text: Text, word: str, start: int) -> Iterator[Span]:
    """The random parts of a word, unless the text before it says that they are an id or a hash."""
    if len(word) < 20 or _PUBLIC_START.match(word):
        return
    if (
        _is_token(word)
        and not values.is_path(word)
        and not re.search(r"^/*[a-z0-9.-]+\.[a-z]+/|^(?:/[a-z]+){2}", word)
    ):
        spans = [(start, start + len(word))]
    else:
        spans = [
            (start + part.start(), start + part.end())
            for part in _SEGMENT.finditer(word)
            if _is_token(part[0])
        ]
    for span in spans:
        if not _PUBLIC_BEFORE.search(text.before(span[0], 24)) or "valid" in text.before(span[0], 10):
            yield span


def _is_token(word: str) -> bool:
    prefix, _, rest = word.replace("-", "_").partition("_")
    if rest and prefix in _ID_PREFIXES and len(rest) <= 32:
        return False
    longest = max(re.findall(r"[A-Za-z0-9]+", word), key=len, default="")
    if values.HEX.fullmatch(longest) and len(longest) >= 24:
        return bool(_PREFIXED_HEX.fullmatch(word))
    if len(longest) >= 24 and values.is_random(longest):
        return True
    if len(longest) >= 28 and _is_scrambled(longest):
        return True
    return len(longest) >= 10 and values.is_random(word) and (len(word) >= 24 or word == longest)


def _is_scrambled(word: str) -> bool:
    """Whether digits are strewn among letters that are mostly of one case, and it is no labelled hash."""
    upper, lower = sum(map(str.isupper, word)), sum(map(str.islower, word))
    if min(upper, lower) > 4 or re.search(r"[0-9a-fA-F]{32}(?![0-9a-fA-F]*[g-z][A-Z0-9])", word[:200]):
        return False
    return len(re.findall(r"[0-9]+", word)) >= 4 and len(set(word)) >= 14


_KEY_MARKER = pattern(
    r"(BEGIN|END) [A-Z0-9 ]{0,30}(?:PRIVATE|SECRET|Static) (?:KEY|key)(?: BLOCK| V1)? ?-*"
    r"|(Private-Lines): [0-9]+"
)
# What can stand between two lines of a body: breaks, escapes, quotes, diff signs and line numbers.
_KEY_GAP = r"""(?:[\s"'`,>|#*:→-]|\\{1,4}[nr"]?|\+(?=\s)|[0-9]{1,5}(?=[\s|:→]))"""
_KEY_HEADER = r"(?:Proc-Type|DEK-Info|Version|Comment|Private-MAC):[^\n\\]{0,100}"
_KEY_LINE = pattern(rf"(?:{_KEY_HEADER}|{_KEY_GAP}){{0,200}}+((?:[A-Za-z0-9+/=]|\\/)++)")
_KEY_LINE_END = pattern(r"""\r?\n|\\|["'`]|$|\s{0,9}-----|\.\.\.|…""")
_KEY_LINE_REVERSED = pattern(
    r"""(?:[\s"'`,>|#*:→-]|[nr]?\\{1,4}|\+(?=\s)|(?<=[|:→\t])[0-9]{1,5}(?=\s)){0,200}+((?:/\\|(?![nr]\\)[A-Za-z0-9+/=])++)"""
)
_FULL_LINE = 16


def find_private_keys(text: Text) -> Iterator[Span]:
    """The bodies of private keys: whole, cut at either end, escaped, quoted or numbered line by line."""
    if not any(cue in text.raw for cue in ("PRIVATE KEY", "SECRET KEY", "Static key", "Private-Lines")):
        return
    done = 0
    for marker in _KEY_MARKER.finditer(text.raw):
        if marker[1] == "END":
            body = _body_before(text.raw, min(done, marker.start()), marker.start())
        else:
            body = _body_after(text.raw, marker.end())
        if body:
            yield body
        done = max(marker.end(), body[1] if body else 0)


def _body_after(text: str, position: int) -> Span | None:
    lines: list[Span] = []
    while (line := _KEY_LINE.match(text, position)) and line[1] not in ("END", "BEGIN"):
        is_short = len(line[1]) < _FULL_LINE
        if is_short and not (_KEY_LINE_END.match(text, line.end()) and _is_last_line(line, first=not lines)):
            break
        lines.append(line.span(1))
        position = line.end()
        if is_short and not text.startswith(("\n=", "\r\n="), position):  # PGP ends with a checksum
            break
    return (lines[0][0], lines[-1][1]) if lines else None


def _is_last_line(line: re.Match[str], *, first: bool) -> bool:
    """Whether a short line ends the key. It does unless it reads as a word."""
    word = line[1]
    if line.string[line.end() : line.end() + 20].lstrip("\\nr \r\n").startswith("-----END"):
        return True
    return not (word.isalpha() and (word.islower() or word.istitle())) and (not first or len(word) >= 8)


def _body_before(text: str, floor: int, end: int) -> Span | None:
    """The body above an END marker, read backwards, for a key whose beginning was cut off."""
    backwards, position = text[floor:end][::-1], 0
    lines: list[Span] = []
    while (line := _KEY_LINE_REVERSED.match(backwards, position)) and (
        not lines or len(line[1]) >= _FULL_LINE
    ):
        lines.append(line.span(1))
        position = line.end()
    if not lines or lines[-1][1] - lines[0][0] < _FULL_LINE:
        return None
    if line and line.end() == len(backwards) and not floor and text[len(line[1])] in "\r\n\\":
        lines.append(line.span(1))
    return end - lines[-1][1], end - lines[0][0]
