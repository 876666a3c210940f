"""The word lists that the rules share: words that are no secret, and "password" in other languages."""

import re
import unicodedata
from functools import lru_cache


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


# What code and schemas put after `password:`.
CODE = word_set("""
    str string int integer number bool boolean bytes byte char varchar text float any unknown object
    dict list array optional required none null nil undefined true false yes no on off void never
    secretstr option buffer await async new lambda function func fn typeof self this value val input
    data result response req res ctx args config settings env var let const return yield if not mut ref
    some inherit include omit write read enabled disabled auto default empty unset set missing present
    hidden masked redacted todo tbd n/a ok bearer basic oauth oauth2 jwt
""")

# Words that open a description rather than a value.
GRAMMAR = word_set("""
    a an the this that these those it its is are was were be been being has have had do does did not no
    and or but if then else when while where which what who how why to of in on at by for from with
    without as into via per i we you he she they my our your his her their me us them must should can
    cannot could may might will would shall need needs use uses see get gets go check add enter leave
    ask click copy paste create generate run store keep make try same only also just still now never
    always already too very so all any each every some one both either more most less here there below
    above again yet ever once first last next please like whatever something anything nothing everything
    min max minimum maximum don't doesn't isn't can't won't el la los las un una es de del en que y o su
    tu mi se para por con muy más debe der die das ein eine ist nicht zu im und oder muss wird sehr noch
    nur le les une est pas du des et ou doit trop très dans votre os um uma do da não muito deve sua seu
    em
""")

# What a sentence says about a password: "the password is wrong".
PREDICATES = word_set("""
    wrong right correct incorrect valid invalid weak strong short long blank safe unsafe secure insecure
    secret private public plain plaintext cleartext clear fine good bad okay old new fresh stale gone
    lost sent kept shown seen known unknown given taken chosen written forgotten stolen broken reset
    unique random different identical mandatory necessary unnecessary temporary permanent sensitive
    important simple complex easy hard ready done live up down out back part enough static dynamic
    constant local global available visible accurate absent irrelevant obsolete case-sensitive wrapped
    left built held put found bound split cut real fake elsewhere somewhere anywhere everywhere mine
    yours ours theirs free open dead alive current standard common critical essential crucial vital
    better best worse worst configurable updated admin-only off error errors field fields hash form page
    flow policy manager length strength login mismatch match matches incorrecta correcta incorrecto
    correcto obligatoria obligatorio segura insegura débil fuerte corta larga inválida válida requerida
    necesaria opcional diferente nueva errónea vacía falsch richtig korrekt ungültig gültig erforderlich
    sicher unsicher leer abgelaufen schwach stark kurz lang geheim notwendig neu gesetzt gespeichert
    verschlüsselt obligatoire requis invalide valide faible fort court vide expiré sécurisé facultatif
    erroné faux bon chiffré incorreta correta obrigatória fraca forte curta errada vazia necessária
    expirada
""")

# Common as passwords or beside them, and too common as words to be masked through a whole chat.
ORDINARY = word_set("""
    password passwords passphrase secret secrets private postgres postgresql database databases localhost
    administrator development production staging testing example changeme change-me change_me wordpress
    elasticsearch rabbitmq keycloak supabase mongodb mariadb sqlserver clickhouse kubernetes terraform grafana
    prometheus dashboard inventory analytics anonymous developer container something superuser raspberry
    undefined credential credentials microsoft javascript typescript python django windows github gitlab
    docker project service server client customer company account product backend frontend internal external
    monday tuesday wednesday thursday friday saturday sunday january february september october november
    december english placeholder important different available interface framework workspace
    123456 1234567 12345678 123456789 1234567890 127.0.0.1 0.0.0.0
""")

# What names of hosts, databases and example passwords are made of.
COMMONPLACE = word_set("""
    admin root user guest test tests demo dev prod stage qa uat local main master app api web www db sql mysql
    redis mongo minio kafka pass pwd key keys token access auth tls ssl cert certs creds config env foo bar baz
    abc qwerty dummy fake mock sample my us eu ap east west north south central cluster node worker bucket
    queue shared jwt session change me super login proxy manager registry vault
""")

# What a user answers instead of giving the password that was asked for.
REPLIES = word_set("""
    yeah yep nope sure okay thanks thank skip stop wait later cancel continue proceed retry abort ignore dunno
    sorry nevermind whatever hmmm hello help resume undo quit exit forgot ahead idea know without bcrypt scrypt
    argon2 argon2id vault keychain 1password bitwarden lastpass nein danke weiter gracias merci
""")

# After "password", these make the sentence one about something else: "the password field".
TOPICS = word_set("""
    hash hashes hashing manager reset resets recovery policy policies field fields form forms input box page
    screen dialog prompt length strength file rule rules storage validation validator check checks column table
    flow logic bug bugs email emails link endpoint route feature change expiry rotation complexity
    requirements auth authentication test tests helper component
""")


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
LINKING_WORDS = word_set("""
    är er jest je è este ialah adalah yaitu là ni yra és είναι е є هي هو است הוא היא है ہے คือ
""")
_UNACCENTED = {**dict.fromkeys(range(0x300, 0x370)), **str.maketrans("łðə", "lde")}


def _spellings(word: str) -> set[str]:
    """The word as written, with its accents as separate characters, and as typed without them."""
    if word.isascii():
        return {word}
    apart = unicodedata.normalize("NFD", word)
    bare = apart.translate(_UNACCENTED)
    return {word, apart, unicodedata.normalize("NFC", bare)}


def _form_pattern(word: str) -> str:
    return word.replace("_", r"[\s_\u200c-]?").replace("*", r"[^\W\d_]{0,6}+")


_FORMS = sorted(
    {form for words in _PASSWORD.values() for word in words.split() for form in _spellings(word)},
    key=lambda form: (-len(form), form),
)
# Each form with its longest plain part. Looking for that first spares compiling a pattern of them all.
_PARTS = [(max(form.replace("*", "_").split("_"), key=len), form) for form in _FORMS]
_ASCII_PARTS = [pair for pair in _PARTS if pair[0].isascii()]


@lru_cache(64)
def _forms_pattern(forms: tuple[str, ...]) -> re.Pattern[str]:
    """A pattern for these forms. It is not cached on disk, since the choice of forms depends on the text."""
    return re.compile("|".join(map(_form_pattern, forms)))


def password_words(folded: str) -> list[re.Match[str]]:
    """The matches of "password" in languages other than English, in a text that `fold` has lowered."""
    forms = tuple(form for part, form in (_ASCII_PARTS if folded.isascii() else _PARTS) if part in folded)
    return list(_forms_pattern(forms).finditer(folded)) if forms else []
