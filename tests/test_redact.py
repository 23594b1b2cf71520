import pytest
from support.user import holders, said

from daymem.core.redact import redact

TAIL = "a1B2c3D4" * 5  # keys are put together here, so that no scanner takes this file for a leak
KEYS = ["sk-" + TAIL, "sk-ant-api03-" + TAIL, "ghp_" + TAIL[:36], "AKIA" + "A1B2C3D4" * 2, "AIza" + TAIL[:35]]
KEYS += ["xoxb-" + TAIL, "hf_" + TAIL, "LTAI" + TAIL[:20], f"eyJ{TAIL}.eyJ{TAIL}.{TAIL}", "glpat-" + TAIL[:20]]


@pytest.mark.parametrize("key", KEYS)
@pytest.mark.parametrize("around", ["{}", "我的是{}别外传", "use `{}` here", 'KEY="{}"'])
def test_a_key_goes_wherever_it_stands(key, around):
    assert redact(around.format(key)) == around.format("[REDACTED]")


@pytest.mark.parametrize(
    ("around", "secret"),
    [
        ("密码是{}，别忘了", "hunter2!x"),
        ("数据库密码：{}。", "letmein"),
        ("wifi密码{}记一下", "88886666"),
        ("密码改成了{}", "Abc@12345"),
        ("密码是“{}”", "芝麻开门吧"),
        ("my password is {}.", "Tr0ub4dor&3"),
        ("DB_PASSWORD={}", "letmein"),
        ('{{"password": "{}"}}', "correct horse"),
        ("连接postgres://app:{}@db:5432/x失败", "p@ss:w0rd"),
        ("Authorization: Bearer {}", TAIL),
        ("aws_secret_access_key = {}", TAIL),
        ("令牌是{}", TAIL),
        ("私钥{}好了", f"-----BEGIN RSA PRIVATE KEY-----\n{TAIL}\n{TAIL}==\n-----END RSA PRIVATE KEY-----"),
        ("{} 剩下的没贴", f"-----BEGIN PRIVATE KEY-----\n{TAIL}"),
    ],
)
def test_a_labelled_secret_goes_and_its_sentence_stays(around, secret):
    assert redact(around.format(secret)) == around.format("[REDACTED]")
    assert redact(around.format("[REDACTED]")) == around.format("[REDACTED]")


@pytest.mark.parametrize(
    "text",
    [
        "commit 3f786850e387550fdab836ed7e6dc881de23001b 修好了",
        "id 是 123e4567-e89b-12d3-a456-426614174000",
        "password = request.form['password']",
        "password: string;  token = get_token()",
        "self.password = password",
        'api_key = os.environ["API_KEY"]',
        "PASSWORD=${DB_PASSWORD}",
        "the password is wrong",
        "密码是什么？我忘了密码，密码是bcrypt存的",
        "max_tokens=4096, token: 1500",
        "pip install scikit-learn and task-runner-configuration-file-2024",
        "http://localhost:8080/a@b and git@github.com:a/b.git",
        "pwd: /home/demo/project",
    ],
)
def test_ordinary_text_and_code_stay(text):
    assert redact(text) == text


def test_a_planted_key_is_in_no_byte_of_store_or_site_nor_sent_to_a_model(user, endpoint):
    user.configure(distiller="openai", base_url=endpoint.url, model="m")
    user.add(said(user.day(1), f"部署用这个{KEYS[0]}就行", title=f"key {KEYS[0]}"))
    user.tool("memory_propose", text=f"密钥是{KEYS[0]}")
    user.tool("memory_save", entry="部署", summary="部署", facts=[KEYS[0]])
    user("run")
    assert "部署用这个" in endpoint.sent() and TAIL not in endpoint.sent()
    assert (
        holders(user.root, TAIL) == holders(user.root, TAIL.lower()) == holders(user.store.dictionary_dir, TAIL) == []
    )


def test_redaction_can_be_turned_off(user):
    user("config", "set", "redactSecrets", "false")
    user("ingest", user.chat_file(said("2026-10-27", KEYS[0])))
    assert user.texts() == [KEYS[0]]
