"""Reads a shell command, POSIX or PowerShell, for the words in it and for dumps of credentials."""

import re
from collections.abc import Iterator

from gitmem.patterns import pattern
from gitmem.redact.names import Holds, holds
from gitmem.redact.words import word_set

_TOKEN = pattern(
    r"""((?:"(?:[^"\\]|\\.){0,4000}+"|'[^']{0,4000}+'|\\[ ]|[^\s;&|()`<>])++)|([;&|()`\n])|[<>]"""
)
_REDIRECT = pattern(r"[0-9]?>>?[ ]?&?[\w./~-]+")
_ASSIGNMENT = pattern(r"\w+=")
_WRAPPERS = word_set("sudo doas time nohup command builtin exec xargs watch nice then do else if ! { npx wsl")
# These run a command that is given as their last arguments, or as a string.
_RUNNERS = word_set("""
    sh bash zsh dash fish pwsh powershell cmd ssh su eval docker podman docker-compose kubectl oc heroku
    railway fly flyctl uv poetry pipenv doppler op dotenv direnv aws-vault timeout sudo
""")
_PRINTERS = word_set("echo printf print write-host write-output")
_DUMP = pattern(
    r"""(?:env|set|export|declare|typeset)(?:[ ]-[px0]+)*$ | (?:declare|typeset)[ ]-p | printenv
      | set[ ][a-z_]+$
      | (?:gci|gi|dir|ls|get-childitem|get-item|gc|get-content)[ ](?:-\w+[ ])?env: | get-secret
      | launchctl[ ]getenv
      | gh[ ]auth[ ](?:token|status.*[ ](?:-t|--show-token)) | glab[ ]auth[ ]status.*[ ](?:-t|--show-token)
      | (?:kubectl|oc|k)[ ](?:.*[ ])?(?:(?:get|describe|edit)[ ](?:.*[ ,])?secrets?\b|config[ ]view
          |create[ ]token|whoami[ ]-t)
      | (?:docker|podman)[ ](?:.*[ ])?inspect\b | (?:docker|podman)[ -]compose[ ](?:.*[ ])?config\b
      | aws[ ].*(?:get-secret-value|get-parameter|get-login|get-session-token|assume-role|export-credentials
          |create-access-key|configure[ ]get|get-token|get-authorization-token|get-function-configuration)
      | gcloud[ ].*(?:print-(?:access|identity)-token|secrets[ ]versions[ ]access|get-key-string)
      | az[ ].*(?:get-access-token|secret[ ]show|keys[ ]list|credential[ ](?:show|reset)|create-for-rbac
          |appsettings[ ]list|show-connection-string)
      | vault[ ](?:read|kv[ ]get|token|login|print|operator[ ]init) | op[ ](?:read|item[ ]get|inject|signin)
      | (?:pass|gopass)[ ]\w | bw[ ](?:get|list|unlock|export) | secret-tool[ ](?:lookup|search)
      | keyring[ ]get
      | security[ ](?:find-\w+-password|dump-keychain) | git[ ]credential | (?:docker|git)-credential-
      | heroku[ ](?:config|auth:token|\w+:credentials) | railway[ ]variables
      | (?:doppler|infisical)[ ](?:secrets|export)
      | (?:vercel|netlify)[ ]env[ :](?:ls|list|get|pull) | fly(?:ctl)?[ ](?:auth[ ]token|tokens)
      | supabase[ ]status
      | (?:terraform|tofu)[ ](?:output|show|state[ ](?:pull|show)) | pulumi[ ].*--show-secrets | helm[ ]get[ ]
      | sops[ ](?:.*[ ])?(?:-d|--decrypt|decrypt)\b | (?:gpg|age)[ ].*(?:--export-secret|--decrypt|-d\b)
      | ansible-vault[ ](?:view|decrypt) | rails[ ]credentials | dotnet[ ]user-secrets[ ]list | npm[ ]token
      | (?:npm|pnpm|yarn|pip|git)[ ]config[ ].*(?:token|auth|password) | direnv[ ](?:export|dump)
      | systemctl[ ]show-environment | ps[ ](?:aux)?e(?:ww)?\b | openssl[ ](?:rand|genrsa|genpkey)
      | wg[ ]genkey""",
    re.X,
)
_DUMP_IN_CODE = pattern(
    r"""(?:print|log|dir|dumps|stringify|dict|entries|table)\((?:os\.environ|process\.env)\s?[),]
      | os\.environ\.items
      | -p[ ]["']?process\.env(?![.\w]) | getenvironmentvariables | /proc/[^/\s]{1,20}/environ""",
    re.X,
)
_VARIABLE = pattern(r"(?:\$\{?(?:env:)?|%)(\w+)", re.I)
_VARIABLE_IN_CODE = pattern(r"""(?:process\.env\.|(?:environ(?:\.get)?|getenv|Variable)[\[(]\\?["'])(\w+)""")
_CONNECTION = pattern(
    r"dsn|connection_?string|webhook|(?:database|db|redis|mongo|postgres|amqp)\w{0,9}ur[il]"
)
_LONGEST = 600


def simple_commands(command: str) -> Iterator[list[str]]:
    """The words of each command of a list or a pipeline, without their quotes."""
    words: list[str] = []
    for token in _TOKEN.finditer(command.replace("\\\n", " ")):
        if token[1]:
            words.append(token[1].replace('"', "").replace("'", "").replace("\\ ", " "))
        elif token[2] and words:
            yield words
            words = []
    if words:
        yield words


def dumps_credentials(command: str, depth: int = 0) -> bool:
    """Whether the command prints credentials, as `env`, `gh auth token` and `echo $API_KEY` do."""
    if _DUMP_IN_CODE.search(command.lower()) or any(map(_is_secret, _VARIABLE_IN_CODE.findall(command))):
        return True
    commands = simple_commands(_REDIRECT.sub(" ", command))
    return depth < 3 and any(_dumps(words, depth) for words in commands)


def _is_secret(variable: str) -> bool:
    kind = holds(variable[:200])
    is_key = kind == Holds.MAYBE and variable.isupper()
    return kind > Holds.MAYBE or is_key or bool(_CONNECTION.search(variable.lower()))


def _dumps(words: list[str], depth: int) -> bool:
    if any(dumps_credentials(word.partition("$(")[2], depth + 1) for word in words if "$(" in word):
        return True
    if not (words := _unwrapped(words)):
        return False
    program = _program(words[0])
    if _DUMP.match(" ".join([program, *words[1:]])[:_LONGEST].lower()):
        return True
    if program in _PRINTERS or program.startswith("$env:"):
        return any(_is_secret(name) for word in words for name in _VARIABLE.findall(word))
    if program in _RUNNERS and not {"create", "build", "install", "add", "ls"} & set(words[1:3]):
        tails = (" ".join(words[start : start + 20]) for start in range(1, min(len(words), 20)))
        return any(dumps_credentials(tail, depth + 1) for tail in tails if depth < 2) and words[1] != "venv"
    return False


def _program(word: str) -> str:
    return re.split(r"[/\\]", word)[-1].lower().removesuffix(".exe")


def _unwrapped(words: list[str]) -> list[str]:
    """The words from the program that really runs, past `sudo` and the like. A bare `env` is kept."""
    for index, word in enumerate(words):
        is_option = word.startswith("-") or (index and words[index - 1] in ("-u", "--unset"))
        if not (
            is_option or word.isdigit() or _ASSIGNMENT.match(word) or _program(word) in (*_WRAPPERS, "env")
        ):
            return words[index:]
    return ["env"] if "env" in map(_program, words) else []
