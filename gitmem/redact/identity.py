"""Finds card numbers, IBANs and national ID numbers, by their checksums or by the words before them."""

import re
from collections.abc import Callable, Iterator

from gitmem.patterns import pattern
from gitmem.redact.text import Span, Text, any_of, merged, thin_out
from gitmem.redact.words import word_set

# The first digits and the lengths that the card networks issue.
_CARD = pattern(
    r"""4\d{15} | (?:5[1-5]|2[2-7])\d{14} | 3[47]\d{13} | 3(?:0[0-5]|[689]\d)\d{11} | 35[2-8]\d{13}
      | (?:6011|64[4-9]\d|6[25]\d\d)\d{12}""",
    re.X,
)
_DIGITS = pattern(
    r"(?<![0-9A-Za-z_/#-])(?<![0-9]\.)(?:\d{13,19}|\d{4}([ \xa0.-])\d{4,6}\1\d{4,5}(?:\1\d{4}(?:\1\d{3})?)?)"
    r"(?![0-9A-Za-z_]|[.-]\d)",
    re.A,
)
_CARD_WORD = pattern(r"card|visa|amex|maestro|\b(?:cc|pan)\b|karte|carte|tarjeta|cartão|карт|卡|カード|카드")
_OTHER_NUMBER = pattern(r"(?:id|seed|time|stamp|hash|size|count|offset|order|trace|build|imei|run)\W{1,5}$")
_IBAN = pattern(r"(?<![A-Za-z0-9])([A-Za-z]{2})\d\d(?:[ \xa0-]?[A-Za-z0-9]){11,30}", re.A)
_IBAN_COUNTRIES = {
    15: "NO",
    16: "BE",
    18: "DK FI FO GL NL",
    19: "MK SI",
    20: "AT BA EE KZ LT LU XK",
    21: "CH HR LI LV",
    22: "BG BH CR DE GB GE IE ME RS VA",
    23: "AE GI IL IQ",
    24: "AD CZ ES MD PK RO SA SE SK TN VG",
    25: "PT",
    26: "IS TR",
    27: "FR GR IT MC MR SM",
    28: "AL AZ BY CY DO GT HU LB PL SV",
    29: "BR EG PS QA UA",
    30: "JO KW MU",
    31: "MT",
}
_IBAN_LENGTHS = {code: length for length, codes in _IBAN_COUNTRIES.items() for code in codes.split()}

# What people call a national number. An underscore stands for a space, a hyphen or nothing.
_NAMES = word_set(r"""
    ssn itin social_security social_is sin(?=:|_number) social_insurance national_insurance nino ni_number
    nhs_number national_id national_identity identity_card id_card passport tax_id taxpayer_id tax_file_number
    tfn driver'?s?_licen[cs]e aadhaa?r pan_card cpf curp dni nie(?=\W{1,3}[xyz]\d) nif rut cuil bsn
    burgerservicenummer pesel personnummer fødselsnummer cpr henkilötunnus hetu steuer_id
    steueridentifikationsnummer sozialversicherungsnummer personalausweis ahv sécurité_sociale nir
    codice_fiscale rodné_číslo cnp oib jmbg kimlik tckn nric hkid nik cccd iban снилс инн паспорт 身份证
    身分證 マイナンバー 주민등록번호 주민번호
""")
CUE = any_of(name.replace("_", "[ _-]?") + ("(?![a-z])" if len(name) < 6 else "") for name in sorted(_NAMES))
_BETWEEN = (
    r"(?:[\s\"'`*:=#.,()_\\-]|[^\x00-\x7f]|number|num|no|nr|nummer|card|is|was|es|est|ist|er|numero|my|which)"
)
_NAMED_NUMBER = pattern(
    rf"{_BETWEEN}{{0,16}}?(?<![a-z0-9])((?:[a-z]{{1,6}}|[a-z]{{2}}[ ](?=\d\d ))?"
    rf"\d(?:[a-z0-9]|[ ./+-](?=\d)){{5,33}}"
    r"(?:[ -][a-dkx]\b(?! [a-z]))?)"
)
_DATE = pattern(r"20[0-3]\d[01]\d[0-3]\d$|\d{4}-\d\d-\d\d|\d\d[./]\d\d[./]\d{4}")
_SECURITY_CODE = pattern(r"""cv[vc]2?(?:[\s"'`:=]|is|code){1,6}(\d{3,4})\b""")
_SSN_WORD = pattern(r"ssn|social.security|taxpayer")
# Every number here has a few digits close together.
_HINT = pattern(r"[0-9](?:[A-Za-z .\xa0-]{0,2}[0-9]){4,}")
_SSN = pattern(r"(?<![\w-])\d{3}-\d\d-\d{4}(?![\w-])")


def _passes_luhn(digits: str) -> bool:
    doubled = (sum(divmod(int(digit) * (1 + at % 2), 10)) for at, digit in enumerate(reversed(digits)))
    return sum(doubled) % 10 == 0


def _weighted(digits: str, weight: Callable[[int], int]) -> int:
    """The sum of each digit times the weight of its place, counted from the right."""
    return sum(
        weight(at) * (10 if digit in "Xx" else int(digit)) for at, digit in enumerate(reversed(digits))
    )


def _is_cpf(digits: str) -> bool:
    return all(
        _weighted(digits[:end], lambda at: at + 2) * 10 % 11 % 10 == int(digits[end]) for end in (9, 10)
    )


# Numbers that need no name, since their shape and their check digits rarely meet by chance.
_SELF_EVIDENT: dict[str, Callable[[str], bool]] = {
    r"\d{3}\.\d{3}\.\d{3}-\d\d": _is_cpf,  # Brazil
    r"[1-8]\d{5}(?:19|20)\d\d[01]\d[0-3]\d{4}[\dXx]": lambda n: (
        _weighted(n, lambda at: 2**at) % 11 == 1
    ),  # China
    r"756\.\d{4}\.\d{4}\.\d\d": lambda n: _weighted(n, lambda at: 1 + at % 2 * 2) % 10 == 0,  # Switzerland
    r"[12] \d\d [01]\d \d\d \d{3} \d{3} \d\d": lambda n: 97 - int(n[:13]) % 97 == int(n[13:]),  # France
    r"[A-Z]{6}\d\d[A-EHLMPRST][0-7]\d[A-Z]\d{3}[A-Z]": bool,  # Italy, whose shape is enough
}
_SHAPES = pattern(rf"(?<!\w)(?:{'|'.join(f'({shape})' for shape in _SELF_EVIDENT)})(?!\w)", re.A)
_CHECKS = list(_SELF_EVIDENT.values())


def find(text: Text) -> Iterator[Span]:
    """The spans of such numbers. The slow patterns read only the text around a group of digits."""
    if "cv" in text.lower:
        yield from (match.span(1) for match in _SECURITY_CODE.finditer(text.lower))
    for left, right in merged(
        (max(hint.start() - 300, 0), hint.end() + 60) for hint in _HINT.finditer(text.raw)
    ):
        yield from ((left + start, left + end) for start, end in _near_digits(Text(text.raw[left:right])))
    if _SSN_WORD.search(text.lower):  # as in the heading of a table
        yield from (match.span() for match in _SSN.finditer(text.raw))


def _near_digits(text: Text) -> Iterator[Span]:
    yield from _cards(text)
    yield from _ibans(text)
    yield from _named(text)
    for match in _SHAPES.finditer(text.raw):
        if _CHECKS[(match.lastindex or 1) - 1](re.sub(r"\W", "", match[0])):
            yield match.span()


def _cards(text: Text) -> Iterator[Span]:
    for match in _DIGITS.finditer(text.raw):
        digits, before = re.sub(r"\D", "", match[0]), text.before(match.start(), 40)
        if "test" in before and len(set(digits)) <= 4:
            continue  # a number that a payment provider publishes
        is_named = bool(_CARD_WORD.search(before))
        if not match[1] and _OTHER_NUMBER.search(before):
            continue
        if match[1] and len(digits) == 19 and _passes_luhn(digits[:16]):
            digits = digits[:16]  # and its security code
        if (is_named and match[1] and len(digits) >= 15) or (
            _passes_luhn(digits)
            and len(digits) >= 13
            and (_CARD.fullmatch(digits) or (is_named and digits[0] > "1"))
        ):
            yield match.span()


def _ibans(text: Text) -> Iterator[Span]:
    position = 0
    while match := _IBAN.search(text.raw, position):
        position = match.start() + 4
        length = _IBAN_LENGTHS.get(match[1].upper(), 0)
        places = [at for at in range(*match.span()) if text.raw[at].isalnum()][:length] if length else []
        if (
            places
            and len(places) == length
            and not re.match("[a-z0-9]", text.lower[places[-1] + 1 : places[-1] + 2])
        ):
            rotated = (text.raw[at] for at in places[4:] + places[:4])
            if int("".join(str(int(character, 36)) for character in rotated)) % 97 == 1:
                yield match.start(), places[-1] + 1


def _named(text: Text) -> Iterator[Span]:
    """Numbers that follow a name such as "passport"."""
    for cue in thin_out(CUE.finditer(text.lower)):
        is_joined = (
            re.match("[a-z]", text.raw[cue.start() - 1 : cue.start()]) and text.raw[cue.start()].islower()
        )
        if is_joined and cue[0].isascii():
            continue
        if number := _NAMED_NUMBER.match(text.lower, cue.end()):
            digits = re.sub(r"\D", "", number[1])
            if len(digits) >= 6 and len(set(digits)) > 1 and not _DATE.match(number[1]):
                yield number.span(1)
