"""Finds secrets by their place in a command or a call, such as `mysql -pX`, where no name says what they are."""

import re
from collections.abc import Iterator

from gitmem.patterns import pattern
from gitmem.redact.literals import is_secret, literal_at
from gitmem.redact.names import Holds
from gitmem.redact.text import Span, Text, any_of, thin_out
from gitmem.redact.words import word_set

# The rest of one command, through quotes and continued lines.
_ARGS = r"""(?:"[^"\n]{0,400}"|'[^'\n]{0,400}'|\\\r?\n|[^\n|;&`"']){0,300}?"""
_WORD = r"[^\s|;&-][^\s|;&]{0,100}"
_FLAGS = r"(?: -[a-zA-Z]{1,9}(?: [0-9]{1,9}(?= ))?){0,6}"
_STRING = r"""["'][^"'\n]{0,100}["']"""

# A cue, and what stands between it and the secret.
_PLACES = {
    "mysql mariadb": rf"{_ARGS}\s-p(?=\S)",
    "7z unrar": rf"{_ARGS}\s-p(?=\S)",
    "sshpass": r"\s+-p ?",
    "login": rf"{_ARGS}\s-p[ =](?![0-9:]+\s)",
    "mongo": rf"(?:sh|dump|restore|export|import)?\s(?:{_ARGS}\s)?-p ?(?![0-9]+:)",
    "mosquitto_ sqlcmd bcp ipmitool zip": rf"{_ARGS}\s-P ?",
    "cqlsh cypher-shell": rf"{_ARGS}\s-p ",
    "redis-cli valkey-cli": rf"{_ARGS}\s(?:-a|(?i:auth)) ",
    "ldap generic-password": rf"{_ARGS}\s-w ",
    "ssh-keygen": rf"{_ARGS}\s-[NP] ",
    "openssl": rf"{_ARGS}\s(?:-k |-K |-pass(?:in|out|word)? [\"']?pass:)",
    "curl": rf"{_ARGS}\s(?:-[a-zA-Z]{{0,4}}[uU] ?|--(?:proxy-)?user[ =])(?P<quote>[\"'])?[^\s:\"']{{0,100}}:",
    "--auth": r"[ =](?P<quote>[\"'])?[^\s:\"']{1,100}:",
    "http": rf"s? (?:{_ARGS} )?-a [^\s:]{{1,100}}:",
    "smbclient": rf"{_ARGS}\s-U ?[^\s%]{{1,100}}%",
    "lftp": rf"{_ARGS}\s-u [^\s,]{{1,100}},",
    # With -b the password follows the user, who follows a file unless there is -n.
    "htpasswd": rf"(?={_FLAGS} -[a-zA-Z]*b)(?:(?={_FLAGS} -[a-zA-Z]*n){_FLAGS}+|{_FLAGS}+ {_WORD}) {_WORD} ",
    "rabbitmqctl": rf" (?:add_user|change_password) {_WORD} ",
    "wpa_passphrase": rf" {_WORD} ",
    "net.user": rf" {_WORD} (?![/*])(?=\S*[0-9!]|\S+ /)",
    "alias.set": rf" {_WORD} https?:\S+ {_WORD} ",
    "bcrypt.hash bcrypt.compare hashpw hashpassword hash_password password_hash": r"(?:Sync)?\((?=b?[\"'])",
    "/user:": r"\S{1,100} (?!/)",
    "gh.secret": rf" set {_ARGS}\s(?:-b|--body)[ =]",
    "put-secret create-secret put-parameter keyvault": rf"{_ARGS}\s--(?:value|secret-string)[ =]",
    "convertto-securestring": r" (?:-\w+ ){0,3}(?=[\"'])",
    "identified": r"(?i: (?:with \w+ )?by (?:password )?)(?=[\"'\\]|\S+;)",
    "basicauth basic_auth digestauth credential( credentials( .login( .auth( authenticate(": (
        rf"\(?{_STRING}, ?(?=[\"'])"
    ),
    "auth=( auth.=.(": rf"{_STRING}, ?(?=[\"'])",
    "getconnection( mysqli( mysqli_connect( pdo(": rf"[^,\n]{{1,200}}, ?{_STRING}, ?(?=[\"'])",
    "jwt.sign( jwt.verify( jwt.encode( jwt.decode( createhmac(": (
        r"(?:\{[^}\n]{0,200}\}|[^,\n]{1,80}), ?(?=[\"'])"
    ),
}
# A dot in a cue stands for a space, unless it is part of a call.
_CUES = {
    cue if cue.startswith((".", "jwt", "bcrypt")) else cue.replace(".", " "): pattern(place)
    for cues, place in _PLACES.items()
    for cue in cues.split()
}
# Words that mark a list with no flag in it as a command line.
VERBS = word_set("auth add_user change_password wpa_passphrase requirepass")
_CUE = any_of(map(re.escape, sorted(_CUES, key=len, reverse=True)))
_PIPED = pattern(
    r"""\|[ ]{0,9}(?:sudo[ ]-S|(?:sudo[ ])?(?:chpasswd|passwd)|[^\n|]{0,200}?
        (?:--password-stdin|--with-token|secret[ ](?:put|set|create)|env[ ]add))""",
    re.X,
)
_ECHO = pattern(r"""(?:echo|printf)[ ](?:-\w[ ]|["']%s["'][ ])?(?=[^|]*$)""")
_PGPASS = pattern(r":(?:543[0-9]|\*):[\w*-]{1,63}:[\w.*-]{1,63}:(\S+)")
_HASH = pattern(r"\$(?:2[abxy]|argon2i?d?|apr1|[156y]|scrypt|pbkdf2[\w-]{0,9})\$[\w./+=,$]{20,}")


def find(text: Text) -> Iterator[Span]:
    """The spans of the secret arguments, and of `.pgpass` passwords and password hashes."""
    done = 0
    for cue in thin_out(_CUE.finditer(text.lower)):
        if cue.start() >= done and (place := _CUES[cue[0]].match(text.raw, cue.end())):
            for span in _value(text, place):
                done = span[1]
                yield span
    yield from _piped(text)
    if ":543" in text.raw or ":*:" in text.raw:
        yield from (match.span(1) for match in _PGPASS.finditer(text.raw))
    if "$" in text.raw:
        yield from (match.span() for match in _HASH.finditer(text.raw))


def _value(text: Text, place: re.Match[str]) -> Iterator[Span]:
    """The argument that follows `place`, if it is a secret."""
    value = literal_at(text.raw, place.end())
    if value and (quote := place.groupdict().get("quote")):
        end = text.raw.find(quote, place.end(), place.end() + 200)
        if end >= 0 and "\n" not in text.raw[place.end() : end]:
            value = value._replace(start=place.end(), end=end, text=text.raw[place.end() : end], quoted=True)
    if (
        value
        and (value.is_too_long or value.text[:1] != "-")
        and is_secret(value, Holds.PASSWORD, code=False)
    ):
        yield value.span


def _piped(text: Text) -> Iterator[Span]:
    """A secret that is echoed into a program, as in `echo X | sudo -S`."""
    for pipe in _PIPED.finditer(text.raw) if "echo" in text.raw or "printf" in text.raw else ():
        if echo := _ECHO.search(text.raw, max(0, pipe.start() - 300), pipe.start()):
            for start, end in _value(text, echo):
                user = text.raw.find(":", start, end) + 1 if "chpasswd" in pipe[0] else 0
                if not text.raw.startswith("$", user or start):
                    yield user or start, end
