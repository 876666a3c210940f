"""Finds the commands that a memory warns against: a dead end, a tool that was ruled out, or a variant that fails.

A command counts only where the words right beside it say so, since a needless warning teaches the agent to pass
over them all. `answers/commands.py` compares what is found here with the commands that an agent runs.
"""

import re
from typing import NamedTuple

from gitmem.editors import shell
from gitmem.patterns import pattern
from gitmem.store.catalog import Entry

# The programs that are known as such even without backticks.
_PROGRAMS = """npm npx pnpm yarn bun deno pip pip3 pipx uv poetry pipenv conda pdm python python2 python3 cargo mvn
gradle gradlew bazel brew apt apt-get jest vitest mocha pytest unittest tox playwright cypress ruff black isort flake8
pylint mypy pyright prettier biome eslint tsc ts-node tsx webpack vite docker docker-compose podman kubectl helm
terraform tofu git gh sudo rm pkill killall curl wget grep rg sed prisma alembic make go composer phpunit bundler rspec
rubocop rake dotnet nuget msbuild xcodebuild cmake rustup gofmt nvm pyenv virtualenv nox lerna turbo nx nodemon gulp
ansible pulumi gcloud vagrant rsync scp chmod psql mysql"""
_NAMED = pattern(
    rf"`([^`]{{2,200}})`|(?<![A-Za-z0-9./@'-])((?i:{'|'.join(_PROGRAMS.split())})|--[a-z][a-z-]+"
    r"|(?:\./|\.?(?:\w+/)?bin/)[\w./-]*\w)"
    r"(?![A-Za-z0-9/'’:-]|\.\w)"
)
_PROGRAM_WORDS = frozenset(_PROGRAMS.encode().split())
_ONLY_WORDS = bytes(byte if chr(byte).isalnum() or byte == ord("-") else ord(" ") for byte in range(256))
_ARGUMENT = pattern(
    r" (?:-{1,2}[A-Za-z][\w=-]*|[a-z](?:[a-z0-9:_./-]*[a-z0-9/])?|\d{3}|\.(?![./]))(?![\w'’])"
)
_ENDS_COMMAND = pattern(
    r" (?:an|the|and|or|nor|but|so|as|to|in|into|on|at|of|for|from|by|via|with|without|against|here|there|not|never"
    r"|because|since|when|if|unless|until|while|before|after|instead|rather|directly|anymore|any\w*|again|ever|only"
    r"|is|are|was|does|did|will|can|must|should|has|fails|failed|hangs|breaks|works|which|that|please|now|itself"
    r"|every\w*|yourself|manually|locally|globally|commands?|except|over|binary|tool"
    r"|verwenden|benutzen|hier|aqui|ici|en|para|dans)"
)
_USING = (
    r"(?:us(?:e|es|ing)|run(?:ning)?|call(?:ing)?|invok(?:e|ing)|pass(?:ing)?|try(?:ing)?|usa[rs]?|utilise[rz]?"
    r"|start(?:ing)?|launch(?:ing)?|execut(?:e|ing)|reach(?:ing)? for|fall(?:ing)? back to"
    r"|\w+(?: [\w-]+){0,3} (?:with|using|via|through)|with|via|использ\w+|запуска\w+)"
)
_AGAINST = pattern(
    r"(?i)(?:(?:\b(?:never|not|don['’]?t|mustn['’]t|shouldn['’]t|avoid|stop|no(?: longer| more)?|instead of"
    r"|rather than|in place of|prefer\w* [^.,;]{1,40} over|(?:switch|mov|migrat)\w+ (?:away )?(?:from|off)"
    r"|we(?: have|['’]ve)? (?:banned|stopped|gave up on)"
    r"|nicht|nie(?:mals)?|kein|statt|jamais|pas|nunca|não|не|вместо)"
    rf"(?: ever| to)?(?: {_USING}| do)?(?: (?:a|an|the|plain|bare|raw|old|system|global))* )"
    r"|\bwe(?: have|['’]ve)? (?:dropped|ditched|retired|replaced) "
    r"|\b(?:never|not|don['’]?t) (?:start|launch|run|use)(?: [\w-]+){1,4} \("  # "Never start the server (`...`)"
    r"|(?:不要|别|不用|禁止|而不是)(?:使?用|运行)? ?)$"
)
_OR = pattern(r"(?i),? (?:or|nor) (?:(?:use|run) )?|/")
_LISTED = pattern(r"(?i), [\w`-]+,? (?:or|nor) ")
_SUPPOSED = pattern(r"(?i)\b(?:if|when|unless|why|whether)\b[^,.;:]*$")
_FAILS_HERE = pattern(
    r"(?i) ?(?:(?:always )?(?:fails|hangs|breaks|crashes|does(?: not|n['’]t) work) (?:here|(?:in|on) this)"
    r"|(?:breaks|corrupts) (?:the|our)\b"
    r"|(?:(?:binary|command|tool|CLI) )?"
    r"(?:(?:is|was|has been) (?:banned|forbidden|off.limits|dropped|retired|a dead end)"
    r"|is(?: not|n['’]t| no longer) (?:allowed|installed|available|used|supported|on (?:the |my )?PATH))"
    r"|(?:must|should) ?(?:not|never|n['’]t) be"
    r"|schlägt hier fehl|falla aquí|échoue ici|falha aqui|здесь не работает|在这里会失败|はここでは失敗|ではなく"
    r"|は使わない|は禁止)"
)
_FAILS = pattern(
    r"(?i) (?:alone |always |just |silently )?(?:fails|hangs|breaks|crashes|times out|corrupts|wipes|skips"
    r"|misses|is (?:broken|flaky|deprecated|too slow)"
    r"|(?:does(?: not|n['’]t)|won['’]t) work|only works|\w+(?: up)? the wrong)\b"
)
_OPENS_SENTENCE = pattern(r"(?i)(?:^|[.:;] )(?:running |using |plain )?$")
# What follows a command that a sentence is about, when the sentence goes on to rule it out.
_THEN_RULED_OUT = pattern(
    r"(?i) [^`;]{1,100}(?:[,;.]| so) (?:[^.;]{1,60} instead(?! of)"
    r"|(?:so )?(?:never|don['’]?t|do not) (?:use|run) (?:it|that)(?: here| again| yourself)?(?:[.!]|$))"
)
_FORCE_PUSH = pattern(r"(?i)(?<![`-])\bforce[- ]push(?:es|ing)?\b")
_DID_NOT_HELP = pattern(
    r"(?i)[^.;`]{0,40}\b(?:(?:not|n['’]t|never) (?:help|fix|work|solve)|(?:ma[dk]es?|ha[ds]) no |failed)"
)
_TRIED = pattern(r"(?i)(?:^|: |\b(?:running|ran|using|tried|trying|with|via) )$")
_STILL_FAILED = pattern(r"(?i) (?:still|keeps|kept) ")
_CONDITION = pattern(
    r"(?i)(?: [a-z]+s)? (?:when|whenever|if|while|before|after|until|unless|without|twice"
    r"|in \w+ mode|on the (?:whole|entire))\b"
)
# The ban is on what is written somewhere or runs elsewhere, and not on what the agent runs.
_WRITTEN = pattern(
    r"(?i)[^.,;]{0,40}\b(?:as an? [\w ]{0,20}name"
    r"|(?:in|on|from) (?:the |our )?(?:[\w-]+ )?"
    r"(?:\w+file|scripts?|code|docs|README|CI|workflows?|images?|containers?))\b"
)
_WITH_OPTION = pattern(r" with (?:the )?`?(-{1,2}[A-Za-z][\w=-]*|sudo)`?")
_FOR_ONE_JOB = pattern(r" (?:to|for) (?!this|any|me\b)")
_WITHOUT = pattern(r"(?i)(?: [a-z]+s)? without $")
_TARGET = pattern(r" (?:directly )?(?:to|against) (?:the )?`?([\w./-]*\w)")
_FOR = pattern(
    r"(?i)(?:\b(?:us(?:e|es|ing)|run|with|via|through|prefer|try|needs|to|except(?: for)?|it['’]s|is|работает)"
    r"(?: only)? |使?用 ?)$"
)
_WORKS = pattern(
    r"(?i) ?(?:works|instead|, not|, never|is fine|funktioniert|funciona|fonctionne|は動く|可用)"
)
_PROBLEM = pattern(r"^[^:(`]{0,25}\(.*?\):")  # as in "Dead end (the build fails): ..."
_FOR_ANOTHER_JOB = pattern(r"(?i)\b(?:for|to|as|in)\b(?! this)")
_INSTALLING = pattern(r"(?i)install|package|dependenc")
_INTERPRETERS = ("sh", "bash", "zsh", "node", "python", "python3", "ruby", "perl", "php")
_JAVASCRIPT = ("npm", "pnpm", "yarn", "bun")
# Whoever chooses one of these to install packages has ruled out installing them with its rivals.
_RIVALS = dict.fromkeys(_JAVASCRIPT, _JAVASCRIPT) | dict.fromkeys(("uv", "poetry", "pdm", "pipenv"), ("pip",))


class Mistake(NamedTuple):
    """A command that a memory warns against."""

    memory: str
    program: str  # or a long option, which is wrong with any program
    words: list[str]  # a command repeats the mistake only if it has all of these
    is_chain: bool  # they may be spread over the commands of a line
    unless: list[list[str]]  # and does not if it has all of one of these, as the variant that works has


class _Stance(NamedTuple):
    """The command lines that one memory is against, and those that it is for."""

    against: list[str]
    favoured: list[str]


def mistakes(entries: list[Entry]) -> list[Mistake]:
    """Returns what these memories warn against, in their order."""
    stances = [(entry, _stance(entry)) for entry in entries if _may_name_command(entry.text)]
    # A project's own choice of a tool overrides a ban that is global, or only implied.
    chosen = {
        line.split()[0] for entry, stance in stances if entry.scope != "global" for line in stance.favoured
    }
    found = []
    for entry, (against, favoured) in stances:
        implied = [] if against else _implied(entry, favoured)
        for line in against + implied:
            may_be_overridden = line in implied or (entry.scope == "global" and " " not in line)
            is_overridden = may_be_overridden and line.split()[0] in chosen
            if not is_overridden and (mistake := _mistake(entry.id, line, favoured)):
                found.append(mistake)
    return found


def _may_name_command(text: str) -> bool:
    """Whether a text has any sign of a command. This quick test saves running the patterns on most memories."""
    words = text.lower().encode("ascii", "replace").translate(_ONLY_WORDS).split()
    return any(sign in text for sign in ("`", "--", "./", "bin/", "orce")) or not _PROGRAM_WORDS.isdisjoint(
        words
    )


def _stance(entry: Entry) -> _Stance:
    is_dead_end = entry.evidence == "failed"
    text = _PROBLEM.sub(":", entry.text) if is_dead_end else entry.text
    text = _FORCE_PUSH.sub("`git push --force`", text)
    stance, end, was_against = _Stance([], []), 0, False
    failing: list[str] = []
    while found := _NAMED.search(text, end):
        between, before = text[end : found.start()], text[max(found.start() - 80, 0) : found.start()]
        line, end = (found[1].strip() or "-", found.end()) if found[1] else _unquoted(text, found)
        if option := _WITH_OPTION.match(text, end):
            line, end = f"{line} {option[1]}" if option[1] != "sudo" else f"sudo {line}", option.end()
        after = text[end:]
        ban = _AGAINST.search(before)
        if before.endswith(", not ") and entry.kind in ("lesson", "fact") and not stance.favoured:
            ban = None  # "the cause is the disk, not Docker" rules out a cause, and no command
        if not found[1] and found[2].lower() in ("make", "go") and not _FOR.search(before):
            continue  # the everyday word
        is_listed = _OR.fullmatch(between) or _LISTED.match(text, found.start() - len(between))
        was_against = bool(ban or (was_against and is_listed and len(between) < 12))
        was_tried = is_dead_end and _TRIED.search(before) and not _STILL_FAILED.match(after)
        if _SUPPOSED.search(before):
            continue
        if (
            was_against
            or _FAILS_HERE.match(after)
            or (_OPENS_SENTENCE.search(before) and _is_ruled_out_later(after))
            or (was_tried and not (stance.against or _WORKS.match(after)) and _is_what_failed(before, after))
        ):
            target = _TARGET.match(after) if line.startswith("git push") else None
            if not (_CONDITION.match(after) or _WRITTEN.match(after)) or _names_remedy(after):
                is_narrow = " " not in line and _FOR_ONE_JOB.match(after) and not _INSTALLING.search(after)
                (failing if is_narrow else stance.against).append(f"{line} {target[1]}" if target else line)
        elif fails := _FAILS.match(after):
            if not _CONDITION.match(after, fails.end()) or after.startswith(" without", fails.end()):
                failing.append(line)
        elif _FOR.search(before) or _WITHOUT.search(before) or _WORKS.match(after):
            stance.favoured.append(line)
    # That a command fails may be news of a bug, and a tool that is wrong for one job has others. It is a mistake to
    # run it only if another is offered.
    stance.against.extend(failing if stance.favoured or is_dead_end else [])
    return stance


def _unquoted(text: str, found: re.Match[str]) -> tuple[str, int]:
    """Returns a program with the words after it, and their end. A word too many makes it match nothing."""
    end = found.end()
    while (word := _ARGUMENT.match(text, end)) and not _ENDS_COMMAND.fullmatch(word[0]):
        end = word.end()
    # "Python" is the language.
    program = found[2] if found[2].startswith("Python") else found[2].lower()
    return ("-" if program[0].isupper() else program + text[found.end() : end]), end


def _is_what_failed(before: str, after: str) -> bool:
    """Whether a dead end's command is the attempt, and not the check that showed it up or the way out."""
    return not re.search(r"[.;] ", before) and bool(
        _DID_NOT_HELP.match(after) or not before.endswith(": ") or after.strip(" .") == ""
    )


def _is_ruled_out_later(after: str) -> bool:
    """Whether a sentence says what a command does, under no condition, and then to do something else."""
    found = _THEN_RULED_OUT.match(after)
    return found is not None and not re.search(r"(?i)\b(?:if|when|unless|sometimes|for)\b", found[0])


def _names_remedy(after: str) -> bool:
    """Whether a condition is one that the command line itself shows, as in "never without `--frozen`"."""
    return re.match(r" without `?(?:-|[A-Z_]+=)", after) is not None


def _implied(entry: Entry, favoured: list[str]) -> list[str]:
    """Returns what a plain choice of a package manager rules out. Only English shows here what it is chosen for."""
    is_choice = entry.kind in ("preference", "decision") and len(set(favoured)) == 1 and entry.text.isascii()
    if not is_choice or (_FOR_ANOTHER_JOB.search(entry.text) and not _INSTALLING.search(entry.text)):
        return []
    rivals = (rival for rival in _RIVALS.get(favoured[0], ()) if rival != favoured[0])
    return [f"{rival} {verb}" for rival in rivals for verb in ("install", "add", "ci")]


def _mistake(memory: str, line: str, favoured: list[str]) -> Mistake | None:
    commands = [command for command in shell.commands(line) if command.programs()]
    if not commands or line == "-":
        return None
    # Of a chain that fails, the last link is what was wanted of it.
    program, _ = commands[-1].programs()[0]
    others = [shell.compared(shell.commands(each)) for each in favoured if each != "-"]
    whole = shell.compared(commands)
    if whole in others:  # it is both warned against and recommended, as a test is before and after a fix
        return None
    # If a variant works with the same file or option, that is not what was wrong.
    incidental = {
        word
        for other in others
        for word in whole & other
        if program in other and program not in _INTERPRETERS and re.search(r"^-|\w[./]", word)
    }
    words = whole - incidental - {program}
    unless = [sorted(other - whole) for other in others if other - whole]
    return Mistake(memory, program, sorted(words), len(commands) > 1, unless)
