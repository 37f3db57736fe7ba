import pytest

from budgetlint.core.secrets import mask_secrets

SECRET = "madeUp42value"


@pytest.mark.parametrize(
    "template",
    [
        'curl -H "Authorization: Bearer §" https://example.com',
        "curl -H 'X-Api-Key: §' -u me:§ https://example.com/?a=1&key=§",
        "psql postgres://me:§@db/shop",
        "psql postgres://me:a@§@db/shop",
        "error: refused api_key=§, retrying",
        "DB_PASS=§ GITHUB_PAT='§ §' PGPASSWORD=§ make",
        'server --api-key § --password=§ --token "§"',
        'args: ["--api-key", "§"]',
        "args:\n  - --client-secret\n  - §\n",
        '{"accessToken": "§", "apiKey":"§"}',
        r'echo "{\"password\": \"§\"}"',
        "mysql -u root -p§ shop; docker login -u me -p § example.com",
        "SECRET_KEY_BASE=§ API_KEY_PROD=§ GITHUB_TOKEN_2=§ PASS=§ KEY=§ JWT=§ make",
        "Server=db;Uid=sa;Pwd=§;AccountKey=§==;",
        """'password' => '§', token := "§", masterKey: §, <password>§</password>""",
        "psql postgres://me:a/§@db/shop; redis-cli -h db -a § ping; curl -ume:§ example.com",
        "aws configure set aws_secret_access_key §; gh secret set DEPLOY --body §",
        "echo § | docker login -u me --password-stdin",
        "CREATE USER me WITH PASSWORD '§'; ALTER USER me IDENTIFIED BY '§'",
        "curl https://hooks.example.com/services/T0/B0/§Xq7Lm2Zr9TkP4wYb",
        "Cookie: a=1; session=§",
        "got ghp_§ and sk-ant-§ and eyJ§.§.§",
        "-----BEGIN RSA PRIVATE KEY-----\n§\n§",
    ],
)
def test_a_credential_is_masked_and_the_length_stays(template):
    text = template.replace("§", SECRET)
    masked = mask_secrets(text)
    assert SECRET[:5] not in masked
    assert len(masked) == len(text)


@pytest.mark.parametrize(
    "text",
    [
        "pytest -q tests/test_token.py -k 'password or secret'",
        "max_tokens=500 MAX_MCP_OUTPUT_TOKENS: 8000",
        "git clone https://example.com/a/b@v1 && mkdir -p out && git push -u origin main",
        "It needs a token: ask for one. Basic authentication is off; a bearer token works.",
        "git show 3f2a9c41d07be6558a1c9e0f4b7d2a6c8e135f90; go test -run TestHttp2ServerHandles404",
        "curl http://localhost:4873/left-pad@1.3.0; WebFetchTool20260209; MONKEY=1 PWD=/srv",
        "API_KEY=$API_KEY bypass=1 author: me",
    ],
)
def test_other_text_stays(text):
    assert mask_secrets(text) == text
