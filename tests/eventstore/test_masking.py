import re

import pytest

from eventstore.masking import MASK, mask

KEY = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC"
TAIL = "a1B2c3D4" * 5

# Each secret stands between « and ».
SECRETS = [
    f"use «sk-{TAIL}» for now",
    f"«ghp_{TAIL}» and «github_pat_{TAIL}»",
    f"我的key是«sk-ant-api03-{TAIL}»，谢谢",
    f'{{"env": "A=1\\n«xoxb-{TAIL}»"}}',
    "id «AKIA" + "IOSFODNN7EXAMPLE»",
    f"«eyJ{TAIL}.eyJ{TAIL}.{TAIL}»",
    "git clone https://me:«p@ss%20w0rd»@example.org/repo@v1",
    "curl http://127.0.0.1:8000/hooks/«whk_" + "0f" * 16 + "»",
    "redis://:«hunter2»@localhost",
    "curl -H 'Authorization: Bearer «abcdefgh»' https://example.org",
    '{"Authorization": "Basic «dXNlcjpwYXNz»"}',
    "curl -H 'X-Api-Key: «0123456789abcdef»'",
    "Cookie: session=«0123456789abcdef»; theme=dark",
    "curl -s -u admin:«hunter» https://example.org",
    "https://example.org/?access_token=«abcdef»&page=2",
    "mysql -u root -p«hunter» shop",
    "sshpass -p '«hunter»' ssh host",
    "tool --password «hunter» --api-key=«abcdef» --token «abc123def456»",
    "tool --password '«two words»'",
    "export DEEPSEEK_API_KEY=«abcdef»; PGPASSWORD=«hunter» psql",
    "AWS_SECRET_ACCESS_KEY=«wJalrXUtnFEMI/K7MDENG/bPxRfiCY»",
    "aws configure set aws_secret_access_key «wJalrXUtnFEMI/K7MDENG/bPxRfiCY»",
    "DB_PASS='«pa$$w0rd!»' ./run",
    'password = "«correct horse battery»"',
    '{"password": "«hunter»", "apiKey": "«abcdefghij»"}',
    '{"command": "export TOKEN=\\"«abcdefghij»\\" && make"}',
    "password: «hunter2»",
    "my password is «hunter2»",
    "密码是«hunter2»，别告诉别人",
    f"-----BEGIN RSA PRIVATE KEY-----\n«{KEY}\n{KEY}\nAB==»\n-----END RSA PRIVATE KEY-----",
    f'"-----BEGIN PRIVATE KEY-----\\n«{KEY}\\n{KEY}»\\n-----END PRIVATE KEY-----\\n"',
    f"-----BEGIN OPENSSH PRIVATE KEY-----\r\n«{KEY}\r\n{KEY}»",
    f"EOS_TOKEN=«{TAIL}» BUS_PASS=«hunter2» db_pass: «zone1-3» VIDEOS_TOKEN=«abcdef»",
    "密码是«1Password2024»，密钥是«hunter22»里面有数字",
    # What a command does stays in view.
    "TOKEN=«abcdef»;make deploy",
    "PASSWORD=«abcdef»|tee out",
    f"-----BEGIN PRIVATE KEY-----\n«{KEY}»\nmake deploy\n-----END PRIVATE KEY-----",
]

ORDINARY = [
    "token = get_token()",
    'EOS_TOKEN=eot_id MAX_TOKEN=4096 --pad-token=pad_id {"bos_token": "begin_of_text"}',
    "bus_pass: zone1-3, boarding_pass = 'LH400 12A'",
    "她的密码是1Password里存的那个，他的密码是Chrome保存的",
    "the password is 1Password. API_KEY=your_api_key_here",
    "self.password = password",
    "connect(password=password, token=token, api_key=settings.api_key)",
    "def login(password: str, token: str | None = None): ...",
    'token = tokens[0]; secret = os.environ["SECRET"]',
    "token = base64.b64encode(raw)",
    "max_tokens=4096, next_token=None",
    'if token == "identifier": pass',
    "export API_KEY=$KEY TOKEN=${TOKEN} SECRET=$(pass show x) PASSWORD=`cat file`",
    'PASSWORD="$(make deploy)"',
    'PASSWORD="a$(make deploy)"',
    'echo "password:"; make deploy; echo "done"',
    'echo "password:"&&./deploy&&echo "done"',
    'input("Password: ") or input("Again: ")',
    "docker login --password-stdin --token-file /run/token",
    "The bearer of this token is responsible. The password is required.",
    "Use the --password option.",
    "https://example.org:8080/path and git@example.org:repo and postgres://me:${PASSWORD}@db",
    "pip install scikit-learn sk-learn-extra-long-package-name task-0123456789012345678901234",
    "mysql -u root -p shop; mkdir -p build; PWD=/work",
    "commit 968da27f0c1b2a3d4e5f60718293a4b5c6d7e8f9",
    "-----BEGIN PUBLIC KEY-----\n" + KEY,
]


@pytest.mark.parametrize("marked", SECRETS)
def test_a_secret_is_masked_and_nothing_else(marked):
    expected = re.sub("«[^»]*»", MASK, marked)
    assert mask(re.sub("[«»]", "", marked)) == expected
    assert mask(expected) == expected


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_code_and_prose_are_left_alone(text):
    assert mask(text) == text


@pytest.mark.timeout(60)  # Quadratic time would take hours.
@pytest.mark.parametrize(
    "unit",
    [
        "token=",
        "password='",
        "://a:",
        "eyJ",
        "sk-",
        "-- -key",
        "curl ",
        "bearer ",
        "-----BEGIN PRIVATE KEY----- ",
    ],
)
def test_long_repetitive_text_is_no_trap(unit):
    assert mask(unit * (200_000 // len(unit)) + " the end").endswith("the end")
