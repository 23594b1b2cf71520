"""Commands whose subject is a secret, and the errors of commands that read a file of secrets."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.claude import Session
from support.user import holders

from daymem.core.redact import MARK, redact
from daymem.core.redact_command import redact_command

# Made up, one to a line. What must go stands between « and ».
COMMANDS = r"""
aws secretsmanager create-secret --name prod/db --secret-string «hunter»
aws --profile p secretsmanager put-secret-value --secret-id db --secret-string «'{"u": "a", "p": "hunter"}'»
aws secretsmanager update-secret --secret-id db --secret-string «"{\"p\":\"hunter\"}"» --region eu-west-1
aws secretsmanager create-secret --name db --secret-string «'{"cut": "off at the hunter…»
aws ssm put-parameter --name /app/db --type SecureString --value «hunter» --overwrite
az keyvault secret set --vault-name kv --name db --value «hunter»
az keyvault secret set -n db --value=«aHVudGVy==»
az keyvault secret set -n db --value «hun=ter»
az webapp config appsettings set -g shop -n web --settings DB=«hunter» MAIL=«gatherer»
fly secrets set DB=«hunter» MAIL=«"two words"» -a shop
fly secrets set "DB=«hunter»" --stage
flyctl secrets set --stage DB=«hunter» 2>&1 | tail -3
cd shop && ~/.fly/bin/fly secrets set DB=«hunter» && fly deploy
gh secret set DB --body=«hunter» -R demo/shop
gh secret set DB -b«hunter»
kubectl -n prod create secret generic db --from-literal=url=«hunter» --from-literal user=«gatherer»
kubectl patch secret db -p «'{"stringData":{"url":"hunter"}}'»
kubectl set env deploy/web DB=«hunter»
vault kv put secret/app db=«hunter» mail=«gatherer»
/usr/bin/vault write auth/app value=«hunter»
vault login «hunter»
vault operator unseal «hunter»
ansible-vault encrypt_string «hunter» --name db
heroku config:set DB=«hunter» --app shop
netlify env:set DB «hunter»
vercel env add DB «production» <<< «hunter»
railway variables set DB=«hunter»
doppler secrets set DB «hunter»
doppler secrets set --silent «DB» «hunter»
dotnet user-secrets set "Db:Url" «"hunter"»
npx supabase secrets set DB=«hunter»
pulumi config set --secret «db» «hunter»
pulumi config set db «hunter» --secret
security add-generic-password -a me -s «shop» -w «hunter»
rabbitmqctl change_password «app» «hunter»
grafana-cli admin reset-admin-password «hunter»
Set-Secret -Name db -Secret «hunter»
unheard-of secret store db --payload «hunter»
unheard-of --secret-string «hunter»
unheard-of -u me -p «Hunt3r!two»
ssh web "fly secrets set DB=«hunter»"
bash -lc 'cd shop; heroku config:set DB=«hunter»'
ID=$(aws ssm put-parameter --name db --value «hunter»)
V=«hunter»; gh secret set DB --body "$V"
ssh-keygen -t ed25519 -f key -N «hunter»
ssh-keygen -p -P «'old one'» -N «"new one"» -f key
openssl pkcs12 -export -passin «pass:hunter» -passout «pass:gatherer»
openssl passwd -6 «hunter»
openssl dgst -sha256 -hmac «hunter» a.txt
htpasswd -nb «me» «hunter»
keytool -list -storepass «hunter» -keypass «gatherer»
gh secret set DB -b «'$hunter'»
tool --password «'$2b$hunter'»
bao kv put kv/app k=«hunter»
firebase functions:config:set stripe.key=«hunter»
gcloud run deploy web --set-env-vars «DB=hunter,MAIL=gatherer»
aws lambda update-function-configuration --environment Variables=«{DB=hunter}»
cmdkey /generic:shop /user:me /pass:«hunter»
sed -i «'s/^DB=.*/DB=hunter/'» .env
sops --set «'["db"] "hunter"'» secrets.yaml
wpa_passphrase «Home» «hunter»
"""
READABLE = r"""
git commit -m "rotate secret"
git commit -m "fly secrets set now works" && git push origin add-secret-store
git add secret notes.md
grep -rn secret src
grep -c "secret set" docs/a.md
rg secret set.py
pytest tests/test_secrets.py -k "create secret"
gh pr create --title "Create secret stores" --body "set the secret first"
gh secret list -R demo/shop
gh secret set DB < db.txt
gh secret set DB --body "$DB"
fly secrets unset DB -a shop
vault kv get secret/app
aws secretsmanager get-secret-value --secret-id prod/db
aws secretsmanager create-secret --name db --secret-string file://db.json
kubectl create secret generic db --from-file=./db.txt -n prod
kubectl create configmap web --from-literal=colour=red
gcloud secrets versions add db --data-file=db.txt
docker secret create db ./db.txt
npm config set registry https://example.com
conda env create -f environment.yml
conda env update --prune -f environment.yml
ssh-keygen -t ed25519 -N "" -f key
uv add keyring requests httpx
sed -n 1,5p .env
mkdir -p build/x86_64
source .env && make
"""
ERRORS = [
    ("source .env", ".env: line 3: «hunter2xyz»: command not found"),
    ("source .env", ".env:3: command not found: «hunter2xyz»"),
    (". ./.env", "sh: 3: ./.env: «hunter2xyz»: not found"),
    ("set -a; . /srv/shop/.env.local; make", "/srv/shop/.env.local: line 9: «correct horse»: command not found"),
    ("source .env", ".env: line 2: syntax error near unexpected token `«hunter»'\n.env: line 2: `«DB=a(hunter»'"),
    ("source .env", ".env: line 3: «482193»: command not found"),
    ("source .env", ".env: line 3: «芝麻开门»: command not found"),
    ("source settings", "settings: line 1: «hunter»: command not found"),
    ("export $(cat .env | xargs)", "bash: export: `«hunter2xyz»': not a valid identifier"),
    ("export $(cat .env | xargs)", "(eval):export:1: not valid in this context: «hunter-2»"),
    ("export $(xargs < vars)", "bash: line 1: export: `«hunter!»': not a valid identifier"),
    ("env $(cat prod.env) make", "env: «‘hunter’»: No such file or directory"),
    ('bash -c "$(cat .env)"', "bash: line 4: «hunter»: command not found"),
    ("sh < .env", "sh: 4: «hunter»: not found"),
    ("./deploy.sh", "/srv/.env: line 3: «hunter»: command not found"),
    ("docker compose up", 'failed to read /srv/.env: line 3: unexpected character in variable name "«hunter»"'),
    ("docker run --env-file=.env web", "docker: invalid env file (.env): variable '«hunter two»' has a bad name"),
    ("python load.py secrets.yaml", "ValueError: could not parse '«hunter»'"),
    ("echo … | wrangler secret put DB", "error: «hunter» is not a valid value"),
    ("echo … | docker login --password-stdin", "Error: «hunter» was refused"),
    ("gh secret set DB < db.txt", "HTTP 422: invalid value «hunter»"),
]


def unmarked(case):
    return re.sub("[«»]", "", case)


def marked(case):
    return re.sub("«.*?»", MARK, case)


@pytest.mark.parametrize("case", COMMANDS.strip().split("\n") + READABLE.strip().split("\n"))
def test_a_command_loses_its_secrets_and_keeps_its_names(case):
    assert redact_command(unmarked(case), "") == redact_command(marked(case), "") == (marked(case), "")


@pytest.mark.parametrize(("line", "output"), ERRORS)
def test_an_error_that_may_quote_a_secret_keeps_only_the_words_of_errors(line, output):
    assert redact_command(line, unmarked(output)) == redact_command(line, marked(output)) == (line, marked(output))


@pytest.mark.parametrize(
    ("line", "output"),
    [
        ("source .env", "bash: .env: No such file or directory"),
        ("./build.sh", "./build.sh: line 3: jq: command not found"),
        ("source .venv/bin/activate && pytest", "E KeyError: 'rate'"),
        ("source .env/bin/activate && pytest", "E KeyError: 'rate'"),
        ("cp .env.example .env && make", "make: *** No rule to make target 'all'"),
        ("node app.js", "TypeError: process.env.PORT is undefined"),
        ("pytest tests/test_secrets.py", "FAILED tests/test_secrets.py::test_rotation"),
        ("gh secret list", "failed to get secrets: HTTP 403: Resource not accessible"),
    ],
)
def test_other_errors_stay(line, output):
    assert redact_command(line, output) == (line, output)


@pytest.mark.parametrize(
    "case",
    [
        "I ran `fly secrets set DB=«hunter2xyz»` and it deployed.",
        "```sh\naz keyvault secret set --name db \\\n  --value '«hunter2xyz»'\n```",
        "$ kubectl create secret generic db --from-literal=url=«hunter2xyz»",
        "It says:\n.env: line 3: «hunter2xyz»: command not found\nWhy?",
        "-bash: export: `«hunter2xyz»': not a valid identifier",
        "Then `ssh-keygen -N «hunter2xyz»`.",
        "Run `fly secrets set DB=<your-url>` or `heroku config:set DB=value`.",
        "We add secret scanning in v2.1, with --force off and retries=3.",
    ],
)
def test_a_message_that_quotes_such_a_command_or_error(case):
    assert redact(unmarked(case)) == marked(case)


def test_no_secret_of_a_command_reaches_the_store_the_site_or_a_shared_file(user, tmp_path):
    work = Session().user("deploy it")
    for case in COMMANDS.strip().split("\n"):
        work.run(unmarked(case))
    for line, output in ERRORS:
        work.run(line.replace("…", "hunter"), unmarked(output), failed=True)
    work.give(user)
    user("share", "--day", "2026-10-27", user.root / "shared.html")
    assert "shared.html" in holders(user.root, "fly secrets set")
    assert holders(user.root, "hunter") == holders(user.root, "gatherer") == []


@given(st.lists(st.sampled_from(sorted({*unmarked(COMMANDS).split(), *"'\"\\;|()=\n", "$(", MARK}))))
def test_any_line_can_be_read(words):
    line, output = redact_command(" ".join(words), "".join(words))
    assert redact(line) == line and redact(output) == output
