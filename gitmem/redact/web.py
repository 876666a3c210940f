"""Finds credentials in URLs, connection strings, HTTP headers and pairs of a user and a password."""

import re
from collections.abc import Iterator
from itertools import chain

from gitmem.patterns import pattern
from gitmem.redact import values
from gitmem.redact.literals import literal_at
from gitmem.redact.text import Span, Text, last_group, occurrences
from gitmem.redact.words import word_set

# A password may hold any sign, even @ or /, so it runs to the last @ that a host follows.
_USER_INFO = pattern(r""":(?:\\?/){2}([^\s:/"'<>\[]{0,200}+):((?:(?!://)[^\s"`]){1,400})@(?=[\w\[$<{%/(])""")
_USER_ALONE = pattern(r"://([\w.%~+=-]{12,400})(?::(?:x-oauth-basic)?)?@")
_PORT_AND_PATH = pattern(r"[0-9]{1,5}(?:[/?,)]|\\/)|\$\{?\w+\}?/")
_FIRST_HOST = pattern(r"@(?:[\w-]+(?:\.[\w-]+)+|[\w-]+:[0-9]+|localhost)[/?',)]")
_NO_SCHEME = pattern(
    r"""(?:^|[\s"'`=])[\w.-]+:([^\s"'`/]+)@(?:(?:tcp|unix)\(|[a-z0-9-]+(?:\.[a-z0-9-]+)*(?::[0-9]+|\.[a-z0-9]+))
      | (?:thin:|sqlplus[ ])\w+/(\S+)@""",
    re.X,
)
_URL = pattern(r"\.[a-z]{2,9}(?::[0-9]{2,5})?/\S{12,}")
_WEBHOOK = pattern(
    r"""(?:hooks\.slack\.com/[a-z]+/|discord(?:app)?\.com/api/(?:v[0-9]+/)?webhooks/|office\.com/webhook(?:b2)?/
      |hooks\.zapier\.com/hooks/catch/|/bot/v2/hook/|hook\.(?:[a-z0-9]+\.)?make\.com/|hc-ping\.com/|/with/key/
      |/integrations/deploy/|/build_hooks/|\.infura\.io/(?:ws/)?v3/|\.alchemy(?:api)?\.[a-z]+/v2/|quiknode\.pro/
      |telegram\.org/(?:file/)?bot)([\w/@:-]{12,})
      | /(?:web)?hooks?/(?:[\w-]{1,30}/){0,2}?([\w-]{20,})""",
    re.X | re.A,
)
# A key in a URL's path follows a word such as these, or stands first after a host that serves an API.
_KEY_IN_PATH = pattern(
    r"""(?:/(?P<named>(?:api[_-]?)?keys?|(?:access[_-]?)?tokens?|secrets?|auth|ping|push|ingest|trigger|invite|reset(?:-password)?)
          |/(?:v[0-9]{1,2}|api|rpc|ws|eth|mainnet)
          |(?:rpc|mainnet|hooks?|ping|api)[a-z0-9.-]{0,60}\.[a-z]{2,9}(?:/[a-z]{1,12}(?<!s))??(?=/[\w-]++/?(?![\w/]))
        )/(?P<key>[\w-]{20,200}+)(?!\.\w)""",
    re.X | re.A,
)
# Whoever knows such an address can use it, so its random part is the key.
_CAPABILITY = pattern(
    r"""(?:hook|healthcheck|heartbeat|rpc|dsn|ping)(?:_?ur[li])?["']?[ ]?[:=][ ]?["']?[a-z]{2,5}://
        [\w.:-]{1,100}+(?:/[\w.-]{1,19}+){0,5}/(?P<key>[\w-]{20,200}+)(?P<named>)""",
    re.X | re.A,
)
_QUERY = pattern(
    r"[?&;](?:amp;)?(?:sig|(?:x-[a-z]+-)?signature|x-[a-z]+-credential|key|code|ticket|appid|sas|ak|sk|hmac)="
    r"([\w%+/=.~-]{12,})",
    re.A,
)
_AUTHORIZATION = pattern(
    r"""authorization\\?["'`]?\]?[ ]?[:=,][ ]{0,9}(?:f?\\?["'`])?
        (?:(?:digest|oauth|aws4-hmac-sha256)[ ](\w+=(?:[^\n'"]|(?<==)"[^"\n]{0,400}")+)
          |[a-z][\w-]{1,20}[ ]{1,9}([\w+/=.~:|%!@#$-]{4,}))""",
    re.X | re.A,
)
_SCHEME = pattern(r"b(?:earer|asic)(?:[ ]{1,9}|%20)([\w+/=.~|%-]{8,})", re.A)
_COOKIES = pattern(
    r"""cookie(?:["']?[,\n]\s{0,9}["']?value["']?:[ ]{0,9}"""
    r"""|s?\\?["']?\]?[ ]?(?:[:=]|,(?=[ ]?["']))[ ]{0,9}|(?<=--cookie)[ =])(?:\\?["'`])?"""
)
_CURL_COOKIES = pattern(r""" -b \$?["']?""")
_COOKIE = pattern(r"""([\w.$%\[\]-]{1,100})=("[^\s;"]+"|[^\s;"'`\\,)]*+)(?:;[ ]?)?""")
_COOKIE_ATTRIBUTES = ("path", "domain", "expires", "max-age", "samesite", "priority")


def find(text: Text) -> Iterator[Span]:
    """The spans of the credentials in URLs and headers. A pattern runs only if a plain search finds its cue."""
    if "@" in text.raw:
        yield from _user_info(text)
        yield from _without_scheme(text)
    if "/" in text.raw or "=" in text.raw:
        yield from _secret_urls(text)
        if "cookie" in text.lower or " -b " in text.lower:
            yield from _cookies(text)
    if any(cue in text.lower for cue in ("authorization", "bearer", "basic")):
        yield from _authorization(text)


def _user_info(text: Text) -> Iterator[Span]:
    """The password or token in `scheme://user:password@host`."""
    for match in _USER_INFO.finditer(text.raw):
        host = _FIRST_HOST.search(match[2])
        password = match[2][: host.start()] if host else match[2]
        if not _PORT_AND_PATH.match(password) and not _is_placeholder(password):
            yield match.start(2), match.start(2) + len(password)
        if len(match[1]) >= 20 and values.is_generated(match[1]):
            yield match.span(1)
    for match in _USER_ALONE.finditer(text.raw):
        if values.is_generated(match[1]):
            yield match.span(1)


def _is_placeholder(password: str) -> bool:
    return values.is_placeholder(password) and not re.fullmatch(r"[\W_]*[!#%^&][\W_]*", password)


def _without_scheme(text: Text) -> Iterator[Span]:
    """The password in `user:password@host`."""
    done = 0
    for at in occurrences(text.raw, "@"):
        if at < done:
            continue
        done = at + 40
        match = _NO_SCHEME.search(text.raw, max(0, at - 100), at + 140)
        if match and not re.search(r"mailto:|npm:|sip:|\w:\w+@(?:v?[0-9]+\.[0-9]+(?:\.\w+)?)$", match[0]):
            password = match[match.lastindex or 0]
            if values.is_password_like(password) or (match[0][-1] in "(@" and not _is_placeholder(password)):
                yield last_group(match)


def _secret_urls(text: Text) -> Iterator[Span]:
    """A key in a URL's query or path, as a webhook has."""
    for match in _QUERY.finditer(text.lower) if "=" in text.raw else ():
        if values.is_generated(text.raw[match.start(1) : match.end(1)]):
            yield match.span(1)
    for url in _URL.finditer(text.lower):
        for match in _WEBHOOK.finditer(text.lower, max(0, url.start() - 30), url.end()):
            start, end = last_group(match)
            if values.is_generated(text.raw[start:end]) or re.search(r"[1-9]", match[1] or ""):
                yield start, end
        reach = max(0, url.start() - 90), url.end()
        for match in chain(
            _KEY_IN_PATH.finditer(text.lower, *reach), _CAPABILITY.finditer(text.lower, *reach)
        ):
            key = text.raw[match.start("key") : match.end("key")]
            is_id = values.UUID.fullmatch(key) or re.search(r"/(?:commit|blob|tree|sha)/", match[0])
            if (
                values.is_generated(key)
                and (match["named"] is not None or not is_id)
                and re.search("[A-Za-z]", key)
            ):
                yield match.span("key")


def _authorization(text: Text) -> Iterator[Span]:
    for match in _AUTHORIZATION.finditer(text.lower):
        start, end = last_group(match)
        value = text.raw[start:end].rstrip(".:")
        named = re.search(r"(?:bearer|basic|token) +$", text.before(start, 16)) and len(value) >= 8
        if match[1] or _is_credential(value) or (named and _is_literal(value)):
            yield start, start + len(value)
    for match in _SCHEME.finditer(text.lower):
        value = text.raw[match.start(1) : match.end(1)].rstrip(".")
        if _is_credential(value) and (match[0][1] == "e" or values.is_random(value) or value.endswith("=")):
            yield match.start(1), match.start(1) + len(value)


def _is_credential(value: str) -> bool:
    return values.is_password_like(value) or (values.is_generated(value) and not values.is_placeholder(value))


def _is_literal(value: str) -> bool:
    is_name = re.fullmatch(r"[A-Z_]+|(?:[a-z]+_?)?(?:[Tt]oken|[Kk]ey)|credentials", value)
    return not (
        is_name or values.is_placeholder(value) or values.is_vocabulary(value) or values.is_code(value)
    )


def _cookies(text: Text) -> Iterator[Span]:
    for start in (_COOKIES, _CURL_COOKIES):
        position = 0
        while header := start.search(text.lower, position):
            position = header.end()
            while cookie := _COOKIE.match(text.raw, position):
                position = cookie.end()
                is_attribute = cookie[1].lower() in _COOKIE_ATTRIBUTES
                if not is_attribute and len(cookie[2]) >= 6 and not values.is_placeholder(cookie[2]):
                    yield cookie.span(2)


_PAIR_SEPARATOR = pattern(r"(?<=[a-z0-9])(?:[:/|]|[ ]/[ ])(?=[^\s/]{6})")
_USER = pattern(r"[a-z0-9_.+@\\-]*")
_ACCOUNTS = word_set("admin administrator root sa guest superuser elastic sysadmin")
# The name or the flag that the pair is given to.
_LOGIN_NAME = pattern(
    r"""(?:(?:login|logon|auth|cred(?:ential)?|account|user|userpass|userpwd|userinfo)s?\\?["']?[ ]?[:=][ ]?
        |(?:\s-u|--(?:user|login|creds?|credentials))[ =])\\?["'`]?$""",
    re.X,
)


def find_login_pairs(text: Text) -> Iterator[Span]:
    """The password in a pair with a user's name, such as `admin:X` or `jo@example.com / X`."""
    done = 0
    for separator in _PAIR_SEPARATOR.finditer(text.lower):
        if separator.start() < done:
            continue
        before = text.before(separator.start(), 100)
        user = _USER.match(before[::-1])
        assert user
        name, lead = before[len(before) - user.end() :], before[: len(before) - user.end()]
        is_named = bool(_LOGIN_NAME.search(lead[-30:]))
        is_email = "@" in name and values.is_address(name) and not name.startswith("git@")
        is_account = (
            (name in _ACCOUNTS or is_email)
            and not lead.endswith(("/", ":"))
            and not re.search(r"\b(?:scp|rsync|sftp) ", lead)
        )
        if (is_named or is_account) and (value := literal_at(text.raw, separator.end())):
            done = value.end
            # After a bare slash, a name with a number is more likely a folder.
            is_folder = (
                separator[0] == "/"
                and not is_named
                and re.fullmatch(r"[A-Za-z_-]+[0-9]*|.*[./#{].*", value.text)
            )
            if (
                not is_folder
                and values.looks_chosen(value.text)
                and not re.search(r"@[\w.-]+\.\w|/.*/", value.text)
            ):
                yield value.span
