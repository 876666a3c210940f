"""Made-up secrets in their usual surroundings, and text that only looks as if it held one."""

import random
import string
from collections.abc import Iterator

ALPHABETS = {
    "b": string.ascii_letters + string.digits,
    "u": string.ascii_letters + string.digits + "-_",
    "s": string.ascii_letters + string.digits + "+/",
    "h": "0123456789abcdef",
    "l": string.ascii_lowercase + string.digits,
    "A": string.ascii_uppercase + string.digits,
    "d": string.digits,
}

# A prefix, then an alphabet and a length for each part.
TOKENS = """
    ghp_ b36|gho_ b36|github_pat_ b22 _ b59|glpat- u20|sk- b48|sk-proj- u120|sk-ant-api03- u95|sk- h32
    sk-or-v1- h64|sk_live_ b24|rk_test_ b60|whsec_ b32|AKIA A16|AIza u35|ya29. u90|GOCSPX- u28|npm_ b36
    xoxb- d12 - d12 - b24|xapp-1- A11 - d13 - h64|SG. u22 . u43|SK h32|key- h32|hf_ b34|gsk_ b52|pypi-AgEI u80
    dop_v1_ h64|shpat_ h32|sbp_ h40|dapi h32|lin_api_ b40|ntn_ b46|hvs. u90|dckr_pat_ u27|PMAK- h24 - h34
    NRAK- A27|AGE-SECRET-KEY-1 A58|eyJ u33 .eyJ u60 . u43|lsv2_pt_ h32 _ h10|xkeysib- h64 - b16|acme_live_ h32
    newco_ b40| s40| b32| u43| s86 ==| d10 :AA u33| h32 -us12
"""

# With a password in the place of {}.
PASSWORD_PLACES = r"""
DB_PASSWORD={}
export PGPASSWORD='{}' && psql
$env:ADMIN_PASS = "{}"
ENV JWT_SECRET {}
POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-{}}
{"user": "a", "password": "{}"}
{\"user\": \"a\", \"clientSecret\": \"{}\"}
db:⏎  password: {}⏎  port: 5432
password: >-⏎  {}⏎port: 1
- name: DB_PASSWORD⏎  value: {}
password = "{}"
spring.datasource.password={}
<password>{}</password>
<add key="SmtpPassword" value="{}" />
const dbPassword: string = '{}';
connect(host="db", passwd="{}")
os.environ["API_KEY"] = "{}"
os.getenv("SECRET_KEY", "{}")
process.env.SESSION_SECRET || '{}'
define('DB_PASSWORD', '{}');
'password' => '{}',
builder.setPassword("{}");
requests.get(url, auth=("bob", "{}"))
| Password | {} |
**Password:** `{}`
Server=db;User Id=sa;Password={};Encrypt=true
postgres://app:{}@db.example.com:5432/app
redis://:{}@cache:6379/0
Driver={ODBC};Uid=a;Pwd={{}};
jdbc:oracle:thin:scott/{}@db:1521/x
app:{}@tcp(db:3306)/app
jdbc:mysql://db/app?user=a&password={}&ssl=true
db:5432:app:app:{}
machine example.com login bob password {}
requirepass {}
tool --password {} --verbose
tool --api-key={}
mysql -u root -p{} app
curl -s -u bob:{} https://example.com
sshpass -p '{}' ssh host
docker login -u bob -p {} example.com
redis-cli -h cache -a {} ping
sqlcmd -S db -U sa -P '{}'
echo '{}' | sudo -S ls
openssl pkcs12 -export -passout pass:{}
CREATE USER bob IDENTIFIED BY '{}';
ALTER ROLE bob WITH PASSWORD '{}';
ConvertTo-SecureString "{}" -AsPlainText
Cookie: theme=dark; sid={}
the password is {}
My password's {}, don't share it.
The password for the staging database is {}.
I changed the admin password to {} yesterday
use {} as the password
{} is the root password
here is the password:⏎⏎```⏎{}⏎```
log in with admin / {}
creds are bob:{}
user bob, pass {}
the wifi pw is {}
数据库密码是{}，请连接
把密码改成 {} 吧
пароль от базы: {}
la contraseña del servidor es {}
Das Passwort für den Server lautet {}.
le mot de passe est {}
a senha do banco é {}
パスワードは{}です
apiVersion: v1⏎kind: Secret⏎metadata: {name: smtp}⏎type: Opaque⏎stringData:⏎    # the relay⏎    relay: '{}'   # rotate
> kind: "Secret"⏎> stringData:⏎>   mq: {}
kubectl patch secret app -p '{"stringData":{"pg":"{}"}}'
new k8s.core.v1.Secret("db", { stringData: { pg: "{}" } })
secrets:⏎  stripe: {}⏎  other: x
{⏎  "kind": "Secret",⏎  "data": {⏎    "user-pw": "x",⏎    "pg": "{}"⏎  }⏎}
variables:⏎  - value: {}⏎    key: SMTP_PASS⏎    masked: true
{"key":"pg","value":"{}","type":"secret","enabled":true}
<property><value>{}</value><name>db.password</name></property>
<Parameter Value="{}" Name="AdminPassword"/>
{ Value: '{}', Name: 'DB_PASSWORD' }
dict(value="{}", name="DB_PASSWORD")
entrypoint: ["mongosh", "-u", "root", "-p", "{}"]
CMD ["sqlcmd", "-S", "db", "-P", "{}"]
exec.Command("mysql", "-u", "root", "-p{}")
spawn('redis-cli', ['-a', '{}'])
command: ["mysqldump"]⏎args: ["-uroot", "-p{}"]
args = ["--db-password", "{}"]
command:⏎- sh⏎- -c⏎- mysql -uroot -p{} app
<array><string>--password</string><string>{}</string></array>
new ProcessBuilder("sshpass", "-p", "{}", "ssh")
GRAFANA_ADMIN=admin:{}
NEO4J_AUTH=neo4j/{}
SMTP_ACCOUNT: "mailer@example.com:{}"
Login: bob / {}
username bob password {}
user: bob⏎pass: {}
{} <- that's the db password
{} (admin password)
{} = password
Şifrem {} olarak değişti
Hasło do bazy to {}
heslo k databázi je {}
la password del database è {}
het wachtwoord van de database is {}
adgangskoden til serveren er {}
Passordet er: {}
parola este {}
رمز عبور دیتابیس {} است
пароль до бази даних {}
資料庫密碼為{}
DBのパスワード：{}
পাসওয়ার্ড হল {}
mat khau: {}
password-nya {} ya
passwordnya {}
ang password ay {}
apiVersion: v1⏎data:⏎  db: {}⏎kind: Secret⏎metadata:⏎  name: app
items:⏎- apiVersion: v1⏎  data:⏎    a: {}⏎  kind: Secret⏎- kind: ConfigMap
kind: Secret⏎stringData:⏎  config.yaml: |⏎    url: a⏎    x: {}⏎type: Opaque
+kind: Secret⏎+stringData:⏎+  db: "{}"
 1→kind: Secret⏎ 2→stringData:⏎ 3→  db: {}
{"apiVersion":"v1","data":{"db":"{}"},"kind":"Secret"}
{"text": "kind: Secret\nstringData:\n  db: {}\n"}
{\"kind\":\"Secret\",\"stringData\":{\"db\":\"{}\"}}
kind: Secret⏎stringData: {db: {}}
kubectl create secret generic app --from-literal=db={}
secretGenerator:⏎- name: app⏎  literals:⏎  - db={}
resource "kubernetes_secret" "app" {⏎  data = {⏎    db = "{}"⏎  }⏎}
env:⏎  - value: "{}"⏎    name: DB_PASSWORD
[{"value": "{}", "name": "API_TOKEN"}]
{"Name":"/prod/db/main","Type":"SecureString","Value":"{}"}
{"ParameterValue": "{}", "ParameterKey": "DBPassword"}
<add value="{}" key="SmtpPassword" />
{ value = "{}", name = "DB_PASSWORD" }
args:⏎  - --password⏎  - {}
args:⏎- "--token"⏎- "{}"
command: [redis-server, --requirepass, {}]
test: ["CMD", "mysqladmin", "ping", "-uroot", "-p{}"]
test: ["CMD", "redis-cli", "-a", "{}", "ping"]
subprocess.run(['sshpass', '-p', '{}', 'ssh', host])
"args": [⏎  "-y",⏎  "--api-key",⏎  "{}"⏎]
command:⏎  - curl⏎  - -u⏎  - bob:{}
ADMIN_LOGIN=admin:{}
FTP_USER="bob:{}"
try admin / {}
use jo@example.com:{} on staging
veritabanı şifresi {}
lösenordet är {}
{"lösenord": "{}"}
DB_SIFRE={}
mật khẩu là {}
kata sandi: {}
पासवर्ड {} है
كلمة المرور لقاعدة البيانات هي {}
รหัสผ่านของฐานข้อมูลคือ {}
הסיסמה היא {}
ο κωδικός πρόσβασης είναι {}
salasana on {}
a jelszó {}
비밀번호는 {}입니다
"""

# With a generated value in the place of {}.
TOKEN_PLACES = r"""
Authorization: Bearer {}
curl -H "Authorization: Token {}" example.com
curl -H 'X-Api-Key: {}' example.com
Set-Cookie: id={}; Path=/; HttpOnly
https://{}@git.example.com/a/b.git
https://example.com/file?sv=2024&sig={}
https://example.com/a?X-Amz-Signature={}&b=1
https://hooks.slack.com/services/T01/B02/{}
https://chat.example.com/hooks/{}
//registry.example.com/:_authToken={}
MAILER_KEY={}
AccountName=a;AccountKey={};EndpointSuffix=b
"api_keys": ["{}"]
my api key is {}
here's the token for staging: {}
密钥是{}
RPC_URL=https://eth-mainnet.g.example.com/v2/{}
https://v6.rates.example.com/v6/{}/latest/USD
WEBHOOK_URL=https://example.com/notify/{}
https://status.example.com/api/push/{}?status=up
HEALTHCHECK=https://cron.example.io/{}
INFURA_URL=https://mainnet.example.test/v3/{}
https://rpc.example.com/eth/{}
https://api.example.com/key/{}/forecast
wss://node.example.io/ws/v3/{}
"""

PLAIN_PASSWORD_PLACES = r"""
POSTGRES_PASSWORD={}
password: {}
{"password": "{}"}
postgres://app:{}@db/app
mysql -p{}
tool --password {}
the password is {}.
the password for the vpn is {}
set the password to "{}" please
密码是{}
пароль {}
la contraseña es {}
"""

INNOCENT = r"""
Fixed the token refresh in 3f2a9c1d4e5b6a7f8091a2b3c4d5e6f708192a3b.
The password fix is commit 3f2a9c1.
request 123e4567-e89b-42d3-a456-426614174000 failed
{"key": "123e4567-e89b-42d3-a456-426614174000"}
image@sha256:9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08
def login(user: str, password: str, token: str | None = None) -> Token:
password: Optional[str] = None
interface User { password: string; apiKey?: string }
connect(password=password, token=self.token, api_key=settings.API_KEY)
token = os.environ["GITHUB_TOKEN"]
const token = await getAccessToken(user);
password = input("Password: ")
password: ${{ secrets.DB_PASSWORD }}
export API_KEY=$OPENAI_API_KEY
OPENAI_API_KEY=your-api-key-here
API_KEY=<your key>
curl -H "Authorization: Bearer $TOKEN" example.com
postgres://app:${DB_PASSWORD}@db/app
http://localhost:3000/users/@bob
git@github.com:acme/ledger.git
ssh://git@example.com:22/a.git
max_tokens=100, token_count: 123456, tokens: 4096
PASSWORD_MIN_LENGTH=12
SSH_KEY_PATH=~/.ssh/deploy
password_file: /run/secrets/db
The password is hashed with argon2id before it is stored.
The password is wrong.
Passwords must be at least 12 characters long.
Password: must contain a digit
The token is valid for 3600 seconds, and signed with HS256.
Add a password reset page to src/pages/ResetPassword2.tsx
Use Bearer authentication, not Basic authentication.
The key is to keep the primary key stable.
All 42 tests pass in 3.5s
--- PASS: TestLogin2Factor (0.00s)
mkdir -p build && docker run -p 3306:3306 mysql
mysql -u root -p app
docker login --password-stdin example.com
Pass the --token flag to log in.
useAuthenticatedUserProfileQueryV2 calls AbstractSingletonProxyFactoryBean
src/components/Auth/OAuth2CallbackHandler.test.tsx
pip install scikit-learn sk-learn-compatible-estimators
密码必须至少8位，使用bcrypt加密
пароль хранится в базе
La contraseña es incorrecta.
Das Passwort ist falsch.
Le mot de passe est obligatoire.
We should pin postgres16 until the driver catches up.
Pin the base image to python3.12-slim-bookworm.
I'll pin it at 20240115 for now.
The pin is GPIO17 on the header.
set PIN_MODE=INPUT_PULLUP2
Tests pass on py311 and win32-x64.
The first pass is O(n^2), the second pass uses utf8mb4.
I'll key the cache on user_id+sha256.
The key is Ctrl+Shift+P in the editor.
The secret sauce is int8-quantized weights.
Each token is 4bytes, so use tiktoken cl100k_base.
The token is cl100k_base encoded.
Seed with 20240101 so that runs repeat.
Log in with GitHub and run e2e-smoke2.
The account is acme/shop2024 on GitHub.
Password validation lives in validators2 and uses zxcvbn4.
The password column is varchar(255) in MySQL8.
Forgot-password emails go through SES-v2 now.
Passwords are stored with bcrypt cost=12 and PBKDF2-SHA256 before.
The password input broke in iOS17 Safari.
Change the password policy for Q3-2025.
The password is required by Keycloak24.
The password field is autofocused.
the password is base64-encoded
The password is emailed.
password: !vault |
token: ${{ github.token }}
secretName: shop-tls-2024
existingSecret: postgres-creds-v2
imagePullSecrets:⏎  - name: regcred2
- name: TOKEN_TTL⏎  value: "3600s"
- name: PASSWORD_MIN_LENGTH⏎  value: "12"
- name: USE_PASSWORD⏎  value: "false"
{"name": "password", "type": "password", "value": ""}
<input type="password" name="password" value={form.password} />
{ name: "password", label: "Password", defaultValue: initial }
{"key": "auth.token.expired", "value": "Your session has expired"}
kind: ExternalSecret⏎spec:⏎  data:⏎  - secretKey: db⏎    remoteRef:⏎      key: prod/db
subjects:⏎- kind: Secret⏎  name: tls-cert
args: ["--token-file", "/var/run/token", "--auth", "none"]
["ssh", "-p", "2222", "deploy@host"]
["zip", "-r", "out2.zip", "dist"]
["git", "log", "-p", "HEAD~2"]
Options:⏎- --token⏎- shows the token
https://api.github.com/repos/a/b/git/commits/3f2a9c1d4e5b6a7f8091a2b3c4d5e6f708192a3b
https://cdn.example.com/v1/3f2a9c1d4e5b6a7f8091a2b3c4d5e6f7.png
https://www.gravatar.com/avatar/3f2a9c1d4e5b6a7f8091a2b3c4d5e6f7
https://registry.example.com/v2/library-postgres16-alpine3/manifests/latest
USER=app:app1000
root:x:0:0:root:/root:/bin/bash
git@github.com:Acme2024/Shop.git
admin: AdminLayout2
scp jo@example.com:Backup2024 .
tweet 1541815603606036480 and discord 823456789012345678
ports 4000 4001 4002 4003
version 4.17.21 built 20240115123045
ISBN 978-3-16-148410-0
the card component is 1200 x 800
The passport strategy timed out after 300000 ms
passport 20240115 release
nie 12345678 razy
La parola chiave è async2.
Şifre alanı Login2.tsx içinde.
heslo musí mít 12 znaků
пароль хешируется через argon2id
密码使用 AES256-GCM 加密
For svg I'll pin image/svg+xml, the standard type.
I'll pin requests2 for now
Let's pin numpy==1.26.4 and pin node20-alpine.
We pin 2024 as the base year.
led_pin = "GPIO17"
pin: actions/checkout@v4
Then pass --max-old-space-size=4096 and pass utf8mb4_bin to it.
The secret is in eu-west-1.
The secret is called prod-db-2.
The token bucket4j library is slow.
log in with oauth2-proxy
sign in with Auth0Provider
The password reset is tracked in PROJ-1234.
The password field is in LoginForm2.
Password hashing uses argon2-cffi==23.1.0
the password prompt hangs on ubuntu-22.04
The password check fails on x86_64 only.
Reset the password for user42 tomorrow
AUTH_REGION=eu-west-1
SECRETS_BUCKET=acme-prod-2
JWT_ISSUER=shopfront-api2
lösenordet är fel
şifre gerekli
Lösenord: obligatoriskt
{"password": "Mot de passe"}
wachtwoord is verkeerd
kind: ConfigMap⏎data:⏎  region: eu-west-1⏎  color: marmalade
kind: Secret⏎metadata:⏎  name: app⏎---⏎kind: ConfigMap⏎data:⏎  a: marmalade
kind: Secret⏎stringData:⏎  db: {{ .Values.db }}⏎  host: db.internal
- name: DB_PASSWORD⏎  valueFrom:⏎    secretKeyRef:⏎      name: app⏎      key: password
- value: eu-west-1⏎  name: REGION⏎- name: DB_PASSWORD⏎  value: $(PW)
args: ["--password-file", "/run/secrets/db", "--port", "8080"]
["mysql", "-p", "shopfront"]
["docker", "run", "-p", "8080:80", "nginx"]
subprocess.run(["tool", "--password", password, "--token", args.token])
parser.add_argument("--password", "-p", help="the password")
FLAGS = ["--token", "--password", "--verbose"]
- --password⏎- --verbose
https://github.com/acme/shop/commit/3f2a9c1d4e5b6a7f8091a2b3c4d5e6f708192a3b
https://api.example.com/v1/orders/3f2a9c1d4e5b6a7f8091a2b3c4d5e6f7
https://gist.github.com/jo/3f2a9c1d4e5b6a7f8091a2b3c4d5e6f7
https://api.example.com/v2/123e4567-e89b-42d3-a456-426614174000
image: postgres:16-alpine3
chown root:www-data2 file
user: 1000:100000
scope admin:org_hook2
order 1234567890123456 at 1700000000000000
years 2019 2020 2021 2022
passport 0.7.0 and passport-jwt 4.0.1
The SSN column was added on 2024-01-15.
part 123-45-6789
"""

CUES = """password token key secret is to the = : " ' \\ ` @ / :// -p mysql curl -u Bearer Cookie: , . ; |"""


def lines(block: str) -> list[str]:
    return [line.replace("⏎", "\n") for line in block.strip().splitlines()]


def chars(rng: random.Random, alphabet: str, length: int) -> str:
    return "".join(rng.choices(ALPHABETS[alphabet], k=length))


def password(rng: random.Random) -> str:
    word = rng.choice(["Maple", "otter", "Gravel", "tundra"])
    return (
        word
        + rng.choice(["", "!", "#", "-", "_", "@"])
        + chars(rng, "d", 2)
        + chars(rng, "b", rng.randint(1, 6))
    )


def token(rng: random.Random, shape: str) -> str:
    parts = shape.split()
    return "".join(
        chars(rng, p[0], int(p[1:])) if p[0] in ALPHABETS and p[1:].isdigit() else p for p in parts
    )


def private_key(rng: random.Random) -> list[str]:
    first, last = (f"-----{edge} RSA PRIVATE " + "KEY-----" for edge in ("BEGIN", "END"))
    return [first, *(chars(rng, "s", 64) for _ in range(6)), chars(rng, "s", 10) + "==", last]


def planted(seed: int) -> Iterator[tuple[str, str, str]]:
    """The group, a text, and the secret in it."""
    rng = random.Random(seed)
    for line in lines(TOKENS):
        for shape in line.split("|"):
            secret = token(rng, shape)
            yield "bare tokens", f"try {secret} next", secret
    for place in lines(PASSWORD_PLACES):
        secret = password(rng)
        yield "passwords", place.replace("{}", secret), secret
    for place in lines(TOKEN_PLACES):
        secret = chars(rng, rng.choice("hlb"), 32)
        yield "named tokens", place.replace("{}", secret), secret
    for place in lines(PLAIN_PASSWORD_PLACES):
        secret = rng.choice(["marmalade", "walrus", "quartz"])
        yield "plain words", place.replace("{}", secret), secret


def leaks(secret: str, text: str) -> bool:
    """Any eight characters in a row count."""
    return any(secret[start : start + 8] in text for start in range(max(1, len(secret) - 7)))
