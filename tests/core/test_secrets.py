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
        "API_KEY=$API_KEY bypass=1 author: me",
    ],
)
def test_other_text_stays(text):
    assert mask_secrets(text) == text
