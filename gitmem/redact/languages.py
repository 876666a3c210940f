"""The word for "password" in languages other than English."""

import re
import unicodedata
from functools import lru_cache

from gitmem.redact.words import word_set

# A star stands for any short ending, and an underscore for a space, a hyphen or nothing.
_PASSWORD = {
    "Afrikaans": "wagwoord",
    "Albanian": "fjalëkalim*",
    "Amharic": "የይለፍ_ቃል",
    "Arabic": "كلمة_المرور كلمة_مرور كلمة_السر كلمة_سر الرقم_السري باسورد",
    "Armenian": "գաղտնաբառ*",
    "Azerbaijani": "şifrə*",
    "Basque": "pasahitz*",
    "Bengali": "পাসওয়ার্ড",
    "Catalan": "contrasenya",
    "Chinese": "密码 密碼 口令",
    "Croatian, Serbian": "lozink* zapork* лозинк*",
    "Czech, Slovak": "heslo hesla heslem",
    "Danish": "adgangskode* kodeord*",
    "Dutch": "wachtwoord* paswoord",
    "Esperanto": "pasvorto*",
    "Estonian": "parool* salasõna*",
    "Finnish": "salasan*",
    "French": "mot_de_passe",
    "Galician": "contrasinal",
    "Georgian": "პაროლ*",
    "German": "passwort kennwort",
    "Greek": "κωδικόσ κωδικό συνθηματικό",
    "Gujarati": "પાસવર્ડ",
    "Hebrew": "סיסמה סיסמא סיסמת",
    "Hindi, Marathi, Nepali": "पासवर्ड कूटशब्द",
    "Hungarian": "jelszó* jelszav*",
    "Icelandic": "lykilorð*",
    "Indonesian, Malay": "kata_sandi* kata_laluan* sandinya passwordnya",
    "Irish": "pasfhocal",
    "Italian": "parola_d'ordine parola_d'accesso",
    "Japanese": "パスワード 暗証番号 合言葉",
    "Kannada": "ಪಾಸ್ವರ್ಡ್",
    "Kazakh": "құпия_сөз*",
    "Korean": "비밀번호 패스워드 비번 암호는",
    "Lithuanian": "slaptažod*",
    "Malayalam": "പാസ്വേഡ്",
    "Norwegian": "passord*",
    "Persian": "رمز_عبور گذرواژه پسورد کلمه_عبور",
    "Polish": "hasło hasła hasłem",
    "Portuguese": "senha palavra_passe",
    "Punjabi": "ਪਾਸਵਰਡ",
    "Romanian": "parola parolă parolei",
    "Russian, Ukrainian, Bulgarian": "парол*",
    "Slovene": "geslo",
    "Spanish": "contraseña",
    "Swahili": "nenosiri nywila",
    "Swedish": "lösenord*",
    "Tamil": "கடவுச்சொல்",
    "Telugu": "పాస్వర్డ్",
    "Thai": "รหัสผ่าน",
    "Turkish": "şifre şifres* şifrem* şifren* şifreyi parolas* parolam",
    "Urdu": "پاس_ورڈ",
    "Uzbek": "paroli",
    "Vietnamese": "mật_khẩu",
    "Welsh": "cyfrinair",
}
# The word for "is", or another that introduces the value.
LINKS = word_set("""
    är er jest je è este ialah adalah yaitu là ni yra és είναι е є هي هو است הוא היא है ہے คือ
""")
_UNACCENTED = {**dict.fromkeys(range(0x300, 0x370)), **str.maketrans("łðə", "lde")}


def _spellings(word: str) -> set[str]:
    """As written, with its accents as separate characters, and as typed without them."""
    if word.isascii():
        return {word}
    apart = unicodedata.normalize("NFD", word)
    bare = apart.translate(_UNACCENTED)
    return {word, apart, unicodedata.normalize("NFC", bare)}


def _pattern(word: str) -> str:
    return word.replace("_", r"[\s_\u200c-]?").replace("*", r"[^\W\d_]{0,6}+")


_FORMS = sorted(
    {form for words in _PASSWORD.values() for word in words.split() for form in _spellings(word)},
    key=lambda form: (-len(form), form),
)
# Each form with its longest plain part. Looking for that first spares compiling a pattern of them all.
_PARTS = [(max(form.replace("*", "_").split("_"), key=len), form) for form in _FORMS]
_ASCII_PARTS = [pair for pair in _PARTS if pair[0].isascii()]


@lru_cache(64)
def _compiled(forms: tuple[str, ...]) -> re.Pattern[str]:
    """Not cached on disk, since the choice of forms depends on the text."""
    return re.compile("|".join(map(_pattern, forms)))


def password_words(folded: str) -> list[re.Match[str]]:
    forms = tuple(form for part, form in (_ASCII_PARTS if folded.isascii() else _PARTS) if part in folded)
    return list(_compiled(forms).finditer(folded)) if forms else []
