"""Made-up secrets in the forms that people write them, and ordinary text. Model-written and model-labelled.

Each secret stands between « and ».
"""


def _forms(text):
    return [line.replace("⏎", "\n").replace("␛", "\x1b") for line in text.strip().splitlines()]


FORMS = _forms(r"""
DB_PASSWORD=«Tr0ub4dor&kQ9zLm2x»
mysql://root:«p@ss»@db
DB_PASS=«abc12»
PASSWORD=«john.smith»
password=«ab;cd=ef99»
DB_PASSWORD="«,x9Qz!aa»"
{"password": "«my secret password»"}
apiKey: string = "«superSecretValue»"
secret: "«two plain words»"
Cookie: sessionid=«abcdefghijkl»
DB_PASSWORD=«pa$$w0rd$Qx81»⏎DB_HOST=localhost
DB_PASSWORD=«$up3r$ecret!9»
DB_PASSWORD=«correct horse battery staple»⏎PORT=80
DB_PASSWORD="«purple monkey dishwasher 7»"
export DB_PASS='«it"s a b1g one»'
DB_PASS=«ab(9xZ!;q,w]e»
DB_PASS=«o'brien4ever»
DB_PASS=«back\slash99»
PGPASSWORD=«s3cr3t-Pg» psql -h db -U app
MYSQL_PWD=«r00tR00t#1» mysql app
SECRET_KEY_BASE=«9f2c7a1be04d58c3a6b7d90e1f2a3b4c»
STRIPE_KEY=«q8Zr2LmX0vTb71Kd»
GITHUB_TOKEN_CI=«q8Zr2LmX0vTb71Ke»
JWT_SECRET=«keyboard-cat»
docker run -e POSTGRES_PASSWORD=«wint3r&summ3r» -p 5432:5432 postgres
ENV ADMIN_PASSWORD «blue-Whale-42»
password: ${DB_PASSWORD:-«fallb4ck-pw»}
$env:API_TOKEN = "«Zx81-qq72-Lm00»"
mysql://root:«p@ss@w0rd»@db/app
postgres://app:«a/b#c?d9Xy»@db.example:5432/app
redis://:«r3dis$Pass»@cache:6379
https://«4f9a1c7e2b8d4a6f9c1e»@git.example/team/app.git
app:«g0-Dsn!pw»@tcp(db:3306)/app
jdbc:mysql://db/app?user=app&password=«jdbcsesame»&ssl=true
Server=db;User Id=sa;Password=«My$tr0ng&Pw»;Database=app
https://maps.example/api?key=«Qm7Lx02Pz9Tt»&q=1
https://files.example/a.txt?sv=2024&sig=«k3J%2Bq9Zx%2F7Lm0%3D»&se=1
https://s3.example/a?X-Amz-Signature=«0a1b2c3d4e5f60718293a4b5c6d7e8f9»
grant_type=x&client_secret=«Hh72-kkL0~pq»&scope=all
os.environ["API_TOKEN"] = "«t0k-9912-abcd»"
const apiKey: string = "«k-77ab-19ZQ-pp»";
password: str = "«open sesame now»"
password := "«g0pher&friends»"
var dbPassword string = "«gopherhole»"
'password' => '«php$ecret 1»',
:secret_token => "«rb-55aa-77zz»"
define('DB_PASSWORD', '«w0rdpr3ss!x»');
char password[] = "«c-lang-pw»";
#define API_KEY "«c0ffee-77-beef»"
const API_KEY: &str = "«rs-9x8y7z-11»";
conn.setPassword("«javasesame»");
os.getenv("API_KEY", "«dflt-83jd-77»")
const secret = process.env.SECRET || "«fall-b4ck-99»";
connect(host="db", passwd="«py\"quote9»")
SECRET_KEY = b'«k!9#x@2(v&m)z=0q»'
password = '''«triple-quoted»'''
if (password === "«letmein-now»") {
auth: { user: "me", pass: "«m4iler-pw»" }
requests.get(url, auth=("me", "«basic-sesame»"))
{"password": "«pässwörd ünï 9»"}
{"db":{"pwd":"«mongo!pw»"},"port":1}
{"name": "DB_PASSWORD", "value": "«ecs-task-pw»"}
{"auth": "«dXNlcjpzM2NyM3QtcHc5OQ==»"}
<password>«x&amp;ml pass 1»</password>
<db:Password><![CDATA[«cd4ta-pw!»]]></db:Password>
<add key="ApiKey" value="«n3t-77-config»"/>
<user name="me" password="«tomcat-pw»"/>
<key>Password</key>⏎  <string>«plist-sesame»</string>
db:⏎  password: «sunshine»⏎  port: 1
db:⏎  password: «y4ml&more$tuff» # local
db:⏎  password: «four plain words here»⏎  port: 1
api_key: |⏎  «bl0ck-sc4lar-77»⏎next: 1
- name: DB_PASSWORD⏎  value: «kube-sesame»
[client]⏎password = «inisesame»⏎port = 1
spring.datasource.password=«spr1ng^boot»
//registry.example/:_authToken=«0f8e7d6c-1a2b-4c3d»
requirepass «r3dis-conf-pw»
curl -u admin:«c0rl&pw!x» https://api.example
curl -s --user 'admin:«two words 9»' https://api.example
curl -X POST \⏎  -u admin:«multi-l1ne» \⏎  https://api.example
mysql -u root -p«Sup3r$ql» app
mysqldump -uroot -p'«dump pw 1»' app
sshpass -p «ssh-sesame» ssh host
docker login -u me -p «d0cker-pw» registry.example
redis-cli -h cache -a «cli-sesame» ping
echo "«std1n-sesame»" | docker login --password-stdin
tool --password «optionsesame» --verbose
tool --api-key=«opt-77-key-1» run
["tool", "--password", "«listsesame»"]
aws configure set aws_secret_access_key «wJ4lr/K7MDx+bPx9fiCY»
machine api.example login me password «netrcsesame»
machine api.example⏎  login me⏎  password «n3trc&two»
db:5432:app:me:«pgpass-sesame»
CREATE USER app IDENTIFIED BY '«sql sesame»';
ALTER ROLE app WITH PASSWORD '«rolesesame»';
Cookie: theme=dark; sid=«s%3A9aB7c.Qq12»; csrftoken=«77aa88bb99cc»
Set-Cookie: session=«eyK1c2VyIjo0Mn0»; Path=/; HttpOnly
curl -b "sid=«ab12cd34ef56»" https://app.example
X-Api-Key: «hdr-42-abcdef»
Authorization: «r4w-t0ken-no-scheme»
The password is «hunter2-Zq».
␛[35m.env␛[m␛[K:DB_␛[01;31m␛[KPASS␛[m␛[KWORD=«c0lour&ed9»
DB_␛[01;31mPASSWORD␛[0m=«ab12␛[01;31mcd␛[0m34ef»
config/.env:12:SMTP_PASS=«grep line pw»
+ADMIN_PW=«diff-l1ne-pw»
REDIS_AUTH=«vN3&x!pQ72z»
RABBITMQ_DEFAULT_PASS: «gu3st$rabbit»
SENTRY_DSN=https://«8c1f0b7a92de4e55a1c3»@o1.ingest.example/42
MAILGUN_APIKEY='«m41l-0099-zz»'
ENCRYPTION_KEY=«base64:Zk9xT2pMbTc3UXc=»
set DBPASSWORD=«W1nd0ws^pw»
setx API_TOKEN "«w1n-t0k-5566»"
set -gx SERVICE_TOKEN «f1sh-t0k-8899»
  - "MYSQL_ROOT_PASSWORD=«r00t pw & more»"
      - GF_SECURITY_ADMIN_PASSWORD=«gr4f@na!»
ansible_become_pass: «b3come#me»
wpa_passphrase=«my home network 2»
psk="«cafe guest wifi»"
bindpw «ld4p-b1nd-pw»
master_password = "«tf-M4ster!»"
variable "db_password" {⏎  default = "«tf-d3fault-pw»"⏎}
private static final String PASSWORD = "«j4va const»";
let password = String::from("«rust-s3same»");
$config['smtp_pass'] = '«c0de1gniter»';
my $passwd = "«p3rl-pw!»";
config.secret_key = '«d3vise-99-aa77»'
headers.set("X-Auth-Token", "«h3ader-set-991»");
headers = {'Authorization': 'Token «9944b09199c62bcf»'}
props.put("mail.password", "«propsesame»");
new NetworkCredential("me", "«n3t-cred-pw»")
password = `«backtick s3same»`
{'user': 'me', 'passwd': '«repr\'d pw»'}
{password=«t0Str1ng!», user=me}
level=info user=me password=«l0gfmt$pw» status=ok
mongodb+srv://me:«M0ngo!p@ss#1»@cluster.example/db?w=1
amqp://guest:«r4bb:it»@mq:5672/
https://x.example/cb#access_token=«fr4g-t0k-1122»&type=bearer
DefaultEndpointsProtocol=https;AccountName=a;AccountKey=«Zm9v+YmFy/QmF6OTk3Nw==»;Suffix=x
Driver={ODBC};Uid=me;Pwd=«0dbc!pw»;
host=db user=me password=«libpqsesame» dbname=app
sqlplus scott/«t1ger-pw»@orcl
jdbc:oracle:thin:scott/«T1gerLily88»@db.example:1521/orcl
jdbc:oracle:oci:app/«sesame-open»@//db/app
echo 'deploy:«Cr4ne!Pier52»' | sudo chpasswd
RUN echo root:«harbourlight» | chpasswd
wget --http-password=«wg3t-pw» https://x.example
curl -d 'user=me&password=«f0rm%26pw»' https://x.example
curl -uadmin:«att4ched-pw» https://x.example
curl -H 'Cookie: auth=«c00kie-v4l-77»' https://x.example
kubectl create secret generic s --from-literal=password=«k8s-l1teral»
keytool -storepass «st0re-pass» -list
java -Ddb.password=«jvm-pr0p» -jar a.jar
mysql --user=root --password='«long opt 9»'
smbclient //h/s -U me%«smb-s3same»
ConvertTo-SecureString "«P0wer$hell»" -AsPlainText
<property name="hibernate.connection.password">«h1bernate»</property>
<Secret value="«xml-4ttr-991»" />
| password | «t4ble-cell-pw» |
**Password:** «m4rkdown-pw»
password:⏎  «n3xt-line-pw»
  12→  api_secret: "«numb3red-line-7»"
PRIVATE-TOKEN: «gl-hdr-0099zz»
""")

ORDINARY = _forms(r"""
password = getpass()
password = getpass.getpass("Password: ")
password = input("Enter password: ") + suffix("x")
key = row[0]
key = f"{prefix}:{name}"
token = tokens[index + 1]
token = await fetchToken(user2)
    password = candidate
self.password = password
connect(user=user, password=db_password)
PASSWORD = os.environ["DB_PASSWORD"]
API_KEY=os.getenv("API_KEY")
const password = form.password.value;
const url = "https://x.example/?token=" + token1 + "&page=2";
const header = `Bearer ${accessToken}`;
password: string;
password: SecretStr
password: Optional[str] = None
pub password: Option<String>,
let token: Token = lexer.next_token()?;
secret: &[u8; 32],
login({ password: hashedPassword, token: refreshToken2 })
    password: The password of the account.
password: must be at least 8 characters
errors = {"password": "Password is required"}
fields = ["password", "username"]
<input type="password" name="password_confirmation">
<label for="password">Password</label>
Reset your password before Friday, and keep the token somewhere safe.
The secret ingredient is patience; the key point: simplicity.
--- PASS: TestParse2Files (0.00s)
PASS src/app.test2.js
PWD=/home/dev/project1 OLDPWD=/tmp
PASSWORD_FILE=/run/secrets/db1
DB_PASSWORD=$POSTGRES_PASSWORD
DB_PASSWORD=$(cat secret.txt)
password: "{{ vault_password }}"
API_KEY=your-api-key-here
TOKEN_URL=https://auth.example/v2/token
CACHE_KEY=linux-x64-node20
key: cargo-x86_64-v2
{"key": "3f786850e387550fdab836ed7e6dc881de23001b"}
{"session_id": 48213377, "original_token_count": 12345678}
next_page_token: "CgYI2x9aBq71Lm02"
author: dev2024-team
keyboard = "us-intl-2"
credentials: "include"
id-token: write
ssh -p 222222 host && mkdir -p build2/output && mysql -p appdata
docker run -u 100000:100000 image
http://localhost:8080/users/me@example.org
git@git.example:team/app.git https://x.example/@scope/pkg
sig = inspect.signature(function1)
password = request.form["password"]
password = args.password or prompt()
hashed_password = bcrypt.hashpw(password, salt)
token = base64.b64encode(raw)
secret_key = settings.SECRET_KEY
api_key = None
const { token, password } = req.body;
if (token === "identifier") return;
token = "LEFT_PAREN"
password: z.string().min(8),
password = models.CharField(max_length=128)
func login(password string) error {
key := fmt.Sprintf("%s-%d", name, id)
for key, value in items2.items():
<Route key={item.id} password={password} />
fn parse(token: &Token2) -> Result<Key> {
Error: password authentication failed for user "postgres"
Invalid token: unexpected character at position 120
Use the API key from step 2 of the guide.
warning: token expires 2026-01-01T00:00:00Z
tests passed: 1204, failed: 0
secrets: inherit
auth: oauth2-proxy
"@octokit/auth-token": "^4.0.0-beta1"
src/auth/password.py:12:import hashlib
def test_password_reset2(client):
PASSWORD_MIN_LENGTH=12
ssh-keygen -t ed25519 -f key.pem
signature: "fn(u32) -> u64"
passenger = "Anna-Maria2"
""")
