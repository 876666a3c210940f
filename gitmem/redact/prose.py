"""Secrets told in a sentence: a word for one, and near it something that could be its value."""

import re
from collections.abc import Iterator

from gitmem.redact import values
from gitmem.redact.literals import CJK, Literal, quoted_at, without_closers
from gitmem.redact.names import Holds, holds
from gitmem.redact.text import MASK, Span, Text
from gitmem.redact.words import GRAMMAR, word_set

_CUE = re.compile(
    r"p(?:ass(?:w(?:or[dt]|d|rod|ord)|[ -]?phrase|code|\b)|wd?\b|in\b|asword)|kennwort|contrase[ñn]a|clave\b|senha"
    r"|mot de passe|mdp\b|wachtwoord|hasło|парол[а-я]{1,3}|密[码碼]|口令|パスワード|暗証番号|合言葉|비밀번호"
    r"|secret(?!\])|token|key|cred(?:s\b|en[tc]ia)|schlüssel|jeton|clé|chave|segredo|ключ|токен|секрет"
    r"|密[钥鑰]|秘钥|令牌|トークン|キー|シークレット|log(?:in|(?:ged|ging)? ?in)\b|sign(?:ed)?[ -]?in\b"
    r"|authenticate|zugangsdaten|identifiants|логин|账号|ログイン|mnemonic|(?:seed|recovery) (?:phrase|words|codes?)"
)
_KEY_CUES = (
    "tok",
    "key",
    "schl",
    "jeton",
    "clé",
    "chave",
    "ключ",
    "токен",
    "密钥",
    "密鑰",
    "秘钥",
    "令牌",
    "トー",
    "キー",
)
_LOGIN_CUES = ("log", "sign", "auth", "cred", "zugang", "identif", "логин", "账号", "ログ")
_SECRET_CUES = ("secret", "segredo", "секрет", "シーク")

# Words that introduce a value.
_LINKS = word_set("""
    is was are be to as = : ： -> => → - — – 's ’s now remains becomes es era será por ist lautet war auf est sera
    c'est é para pra это на будет
""")
_COPULAS = word_set("is was 's ’s : ： = es ist lautet est c'est é это — -")
_FILLERS = word_set("just still now simply literally actually currently always ahora jetzt maintenant agora")
_NOT_VALUES_AFTER = word_set("""
    commit sha hash in at branch ticket issue pr id version line file see since revision rev user username
    table column function class method test bucket host server cluster
""")
_TOKEN = re.compile(
    rf"""[ \t]*+(?:([{CJK}\uac00-\ud7af]+?|[:=]|['’]s\b)|([^\s{CJK}\uac00-\ud7af]{{1,400}}))"""
)
_CJK_LINK = re.compile(r"(?:[是为為：はを成]|는|은)[ ]?$")
_CLAUSE_END = re.compile(
    r"""[ \t]*(?:$|[\r\n.,;!)，。"]|\\n|\(|(?:and|but|for|on|if|so|y|und|et|e)\b|です|[—-] )"""
)
_NEXT_LINE = re.compile(r"[ \t]*\r?\n\s{0,9}(?:```\w{0,12}\r?\n\s{0,9})?(?=\S{1,400}[ \t]*(?:\r?\n|$))")
_LINK_BEFORE = re.compile(
    r"(?: (?:\(|(?:as|is|was|for|como|als|comme|ist|est|es|é|как|это) )|作为|是|が|を)(?:[\w-]{1,20} ){0,3}$"
)
_BEFORE = re.compile(r"(?<![!-'*-~])([!-'*-~]{4,200}+) ??" + _LINK_BEFORE.pattern)
_PAIR = re.compile(r"""[`"']?[\w.@+-]{2,60}[`"']?(?:[ ]?/[ ]?|:)(?!/)""")
_WORD_LIST = re.compile(
    r"""(?:[ ](?:is|are|was)|[:=]){1,2}\s{0,9}["'`]?((?:[a-z]{3,8}[ ,]{1,2}){11,23}[a-z]{3,8})\b"""
)
_NOT_A_PASSWORD = re.compile(
    r"[\w.+-]+@[\w-]+\.[a-z.]+|[\w.-]+[:=].*|.*\]\(.*|[a-z]+(?:_[a-z]+[0-9]*){2,}|@.*/.*"
)
# All but a password has a digit, a sign or odd capitals, and most sentences have none.
_MARKED = re.compile(r"[0-9!@#$%^&+]|[A-Z][a-z]?[A-Z][a-z]{1,3}[A-Z]")
_MOST_WORDS = 14


def find(text: Text) -> Iterator[Span]:
    for cue in _CUE.finditer(text.lower):
        end = cue.end() + text.lower.startswith("s", cue.end())
        if _is_inside_word(text, cue, end):
            continue
        word = cue[0]
        if word.startswith(("mnemonic", "seed", "recovery")) and (words := _WORD_LIST.match(text.raw, end)):
            if sum(map(GRAMMAR.__contains__, words[1].split())) < 3:
                yield words.span(1)
        elif word.startswith(_LOGIN_CUES):
            if _MARKED.search(text.raw, end, end + 160):
                yield from _login(text, end)
        else:
            kind = _kind(text, cue)
            if kind == Holds.PASSWORD or _MARKED.search(text.raw, end, end + 160):
                yield from _after(text, end, kind, word)
            yield from _before(text, cue.start(), kind)


def _is_inside_word(text: Text, cue: re.Match[str], end: int) -> bool:
    if not cue[0][0].isascii():
        return False
    before, after = text.lower[cue.start() - 1 : cue.start()], text.lower[end : end + 2]
    if re.match(r"[a-z0-9_(\[/]|[.-][a-z]", after) and not cue[0].startswith("cred"):
        return True
    return before in ("/", "$", "<", "{") or (before.isascii() and before.isalpha() and len(cue[0]) < 5)


def _kind(text: Text, cue: re.Match[str]) -> Holds:
    word = cue[0]
    if word.startswith(_KEY_CUES):
        name = " ".join(text.before(cue.end(), 30).split()[-2:])
        if re.search(r"public|primary|foreign|cache|idempotency|gpg|host|sort|partition|pub", name):
            return Holds.NOTHING
        return Holds.TOKEN if word != "key" or holds(name) == Holds.TOKEN else Holds.MAYBE
    if word == "pass":  # mostly the verb
        named = re.search(
            r"(?:\b(?:the|my|db|admin|root|wifi|with|and|user \S+)|[,/]) ?$", text.before(cue.start(), 40)
        )
        return Holds.LIKELY if named else Holds.NOTHING
    return Holds.LIKELY if word.startswith((*_SECRET_CUES, "pin", "recovery", "seed")) else Holds.PASSWORD


def _words(text: Text, position: int) -> Iterator[Literal]:
    """The rest of the sentence, and a line below that it introduces."""
    last = ""
    for _ in range(_MOST_WORDS):
        if last in (":", "：", "is") and (below := _NEXT_LINE.match(text.raw, position)):
            position = below.end()
        if not (match := _TOKEN.match(text.raw, position)):
            return
        start, position = match.span(match.lastindex or 0)
        last = text.raw[start:position]
        if quoted := last[0] in "\"'`“‘«„「『\\" and last != "'s" and quoted_at(text.raw, start):
            position = quoted.end + 1
            yield quoted
            continue
        yield _trimmed(last, start)
        if last.endswith(":") and len(last) > 1:
            last = ":"
            yield Literal(position - 1, position, last, False)
        if last.endswith((".", "。", "|")) and not last.endswith(".."):
            return


def _trimmed(word: str, start: int) -> Literal:
    if len(word) == 1 or word in _LINKS:
        return Literal(start, start + len(word), word, False)
    core = word.lstrip("(*\"'`")
    start += len(word) - len(core)
    bold = word.startswith("**")
    core = without_closers(core).rstrip("?\"'`")
    core = core.removesuffix("**") if bold or core.endswith("**") else core
    return Literal(start, start + len(core), core, False)


def _after(text: Text, position: int, kind: Holds, cue: str) -> Iterator[Span]:
    if not kind:
        return
    previous, distance, linked = "", 0, False
    for word in _words(text, position):
        if word.text.startswith(MASK):
            return
        lower = word.text.lower()
        if lower in _LINKS or lower in _FILLERS or _CJK_LINK.search(lower) or not lower:
            linked = linked or (bool(lower) and lower not in _FILLERS)
            previous = previous if lower in _FILLERS or not lower else lower
            continue
        if previous not in _NOT_VALUES_AFTER and _is_value(text, word, kind, cue, previous, distance, linked):
            yield word.span
            if not re.match(r"[\"'`]?,? (?:to|not|or|and now) ", text.raw[word.end : word.end + 12]):
                return
        previous, linked = lower, False
        distance += 1


def _is_value(
    text: Text, word: Literal, kind: Holds, cue: str, previous: str, distance: int, linked: bool
) -> bool:
    value = word.text
    if len(value) < 4 or values.is_stand_in(value):
        return False
    if _looks_secret(value, kind, near=linked or distance == 0):
        return not _names_hash(text, word)
    if value.isdigit():
        is_code = kind == Holds.PASSWORD or cue == "pin"
        return (
            is_code and (linked or distance == 0) and distance <= 6 and _ends_clause(text, word, cue == "pin")
        )
    if kind != Holds.PASSWORD or values.is_path(value) or values.is_code(value) or values.is_term(value):
        return False
    if word.quoted:
        return _is_quoted_password(text, word, linked, distance)
    told = (
        previous in _COPULAS or bool(_CJK_LINK.search(previous)) or (previous == "to" and _is_set(text, word))
    )
    return (
        (linked and told) or (distance == 0 and not cue.isascii() and cue[0] > "z")
    ) and _is_plain_password(text, word, distance)


def _looks_secret(value: str, kind: Holds, *, near: bool) -> bool:
    if _NOT_A_PASSWORD.fullmatch(value) and not values.is_random(value):
        return False
    is_id = bool(values.HEX.fullmatch(value) or values.UUID.fullmatch(value))
    if kind == Holds.MAYBE:
        return (
            near
            and len(value) >= 16
            and values.is_generated(value)
            and values.is_password_like(value)
            and not values.UUID.search(value)
        )
    if is_id and not near:
        return kind >= Holds.TOKEN and len(value) in (32, 48) and not value.isdigit()
    if not values.is_password_like(value):
        return False
    if kind == Holds.PASSWORD:
        return near or not re.fullmatch(r"[a-z0-9]+(?:[-_.][a-z0-9]+)+", value) or values.is_generated(value)
    return (near and len(value) >= 8) or (len(value) >= 16 and values.is_random(value))


def _names_hash(text: Text, word: Literal) -> bool:
    if not (values.HEX.fullmatch(word.text) or values.UUID.fullmatch(word.text)):
        return False
    return bool(
        re.search(r"commit|\bsha|\bhash|\bids?\b|fingerprint|\bfix|\brevert", text.before(word.start, 40))
    )


def _ends_clause(text: Text, word: Literal, regardless: bool = False) -> bool:
    return regardless or word.quoted or bool(_CLAUSE_END.match(text.raw, word.end))


def _is_set(text: Text, word: Literal) -> bool:
    return bool(re.search(r"\b(?:(?:re)?set|changed?|updated?)\b", text.before(word.start, 60)))


def _is_quoted_password(text: Text, word: Literal, linked: bool, distance: int) -> bool:
    value = word.text
    if holds(value) and re.search(r"[_ A-Z]", value):  # a field's name, or a message
        return False
    if value.lower() in ("null", "none", "undefined", "true", "false") or re.search(
        r"^[\s,:)-]|[=(){}]", value
    ):
        return False
    if text.raw[word.start - 1] == "`" and (values.is_vocabulary(value) or re.search(r"_|[a-z][A-Z]", value)):
        return False
    return distance == 0 or (linked and distance <= 6 and not re.match(r"[A-Z][a-z]+ ", value))


def _is_plain_password(text: Text, word: Literal, distance: int) -> bool:
    """`the password is swordfish`, as against `the password is wrong`."""
    value = word.text
    if not re.fullmatch(r"[A-Za-z]+(?:[-_.][A-Za-z]+)*!?", value) or values.is_vocabulary(value.rstrip("!")):
        return False
    if distance and not re.search(
        r"(?:password|passphrase) (?:for|of|on|to) |(?:contraseña|senha|passe) (?:d|p)|passwort (?:für|vo)|пароль ",
        text.before(word.start, 70),
    ):
        return False
    return text.raw[word.start - 2 : word.start] != ": " and _ends_clause(text, word) and not holds(value[1:])


def _before(text: Text, position: int, kind: Holds) -> Iterator[Span]:
    """`use X as the password`."""
    if kind < Holds.LIKELY or not _LINK_BEFORE.search(text.raw, max(0, position - 40), position):
        return
    if not (match := _BEFORE.search(text.raw, max(0, position - 120), position)):
        return
    word = quoted_at(text.raw, match.start(1)) or _trimmed(match[1], match.start(1))
    is_named = word.quoted and kind == Holds.PASSWORD and " as " in match[0] and word.text.isalpha()
    if (is_named or _looks_secret(word.text, kind, near=" for " not in match[0])) and not _names_hash(
        text, word
    ):
        yield word.span


def _login(text: Text, position: int) -> Iterator[Span]:
    """`log in with admin / X`, `sign in as bob with X`."""
    previous = ""
    for word in _words(text, position):
        value = word
        if pair := _PAIR.match(word.text):
            value = _trimmed(word.text[pair.end() :], word.start + pair.end())
        if value.text.startswith(MASK):
            return
        introduced = pair or previous in ("/", "with", "and", "using", ":", "are", "is", "mit", "con", "avec")
        if (
            introduced
            and not values.is_path(word.text if "." in value.text else "")
            and _is_login_password(value.text, paired=previous == "/" or ":" in word.text)
        ):
            yield value.span
            return
        previous = word.text.lower()


def _is_login_password(value: str, *, paired: bool) -> bool:
    is_id = values.HEX.fullmatch(value) or values.UUID.fullmatch(value)
    return not is_id and _looks_secret(value, Holds.PASSWORD, near=paired)
