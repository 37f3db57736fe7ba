"""The limits that settings give a model, and how much of them OpenCode keeps free."""

import re
from typing import NamedTuple

from budgetlint.core.config.layers import Layer

ANSWER_TOKENS = 32_000
"""The most that OpenCode asks for in one answer."""
_MOST_RESERVED_BY_DEFAULT = 20_000

_CONTEXT = re.compile(r"(provider\.(.+?)\.models\.(.+)\.limit)\.context", re.S)
_PROVIDERS_WITH_INPUT_LIMITS = """
302ai abacus abliteration-ai agentrouter ai-router aihubmix aimlapi aixy alibaba alibaba-cn
alibaba-coding-plan alibaba-token-plan alibaba-token-plan-cn amazon-bedrock anyapi azure
azure-cognitive-services bothub boundless cloudferro-sherlock cloudflare-ai-gateway commandcode
cortecs crossmodel daoxe databricks deepinfra digitalocean edenai empiriolabs engy fastrouter
freemodel frogbot github-copilot gitlab gmicloud google-vertex helicone hpc-ai huggingface hyper
impossibl infomaniak jalapeno jiekou kenari kilo llmgateway llmgateway-providers lowrouter
merge-gateway model-oracle-ai nano-gpt nearai nebius neon novita-ai nvidia ofox openai opencode
opencode-go openrouter opper orcarouter perplexity-agent pioneer poe qihang-ai qiniu-ai requesty
routing-run salad-cloud sap-ai-core scx-ai siliconflow snowflake-cortex standardcompute stepfun
stepfun-ai stepfun-ai-step-plan stepfun-step-plan tencent-token-plan tencent-tokenhub the-grid-ai
unorouter venice vercel vivgrid zenmux
"""
"""Where OpenCode's own catalogue of models may supply a `limit.input` that no file shows."""
_OTHER_CATALOGUE_PROVIDERS = """
above agnes ai21 aiand ainetcafe aki-io alibaba-coding-plan-cn ambient amd anthropic arcee
atomic-chat auriko bailing baseten bee berget blueclaw cerebras chutes clarifai claudinio cline-pass
cloudflare-workers-ai cohere coralbricks crusoe deepseek dinference drun ebcloud echo evroc
fireworks-ai friendli google google-vertex-anthropic greenpt groq hetzner inception inceptron inco
infer inference inferx io-net iteracompute kimi-code-plan-cn kimi-code-plan-global klokintegration
kosmik kuae-cloud-coding-plan lilac liquid llmtech llmtr lmstudio longcat lucidquery lynkr meganova
melious meta minimax minimax-cn minimax-cn-coding-plan minimax-coding-plan mistral mixlayer moark
modal modelis modelscope modular moonshotai moonshotai-cn morph munito munito-eu nan neosmith
neuralwatt nova oci ollama-cloud openreason ovhcloud pareto pendra perplexity poolside prime
privatemode-ai qvac reflection regolo-ai runinfra sakana sambanova sarvam scaleway scnet-token-plan
sensenova siliconflow-cn stackit subconscious submodel synthetic tempr tencent-coding-plan tensorx
thinkingmachines tinfoil togetherai tokengo tokenrouter trustedrouter umans-ai umans-ai-coding-plan
upstage vancine vispark volcengine volcengine-coding-plan vultr wafer.ai wallaby wandb watsonx xai
xiaomi xiaomi-token-plan-ams xiaomi-token-plan-cn xiaomi-token-plan-sgp xpersona zai zai-coding-plan
zeldoc zenifra zhipuai zhipuai-coding-plan
"""
CATALOGUE_PROVIDERS = frozenset((_PROVIDERS_WITH_INPUT_LIMITS + _OTHER_CATALOGUE_PROVIDERS).split())
"""The providers whose models may get their limits from that catalogue."""


class ModelLimit(NamedTuple):
    prefix: str
    """The dotted name of the `limit` block."""
    provider: str
    name: str
    context: float
    output: float
    input: float | None

    @property
    def model(self) -> str:
        return f"{self.provider}/{self.name}"

    @property
    def lacks_input(self) -> bool:
        is_listed = self.provider in _PROVIDERS_WITH_INPUT_LIMITS.split()
        return self.input == 0 or (self.input is None and not is_listed)

    def kept_free(self, reserved: int | None) -> float:
        """How far below `input`, or else below `context`, compaction starts."""
        answer = min(self.output, ANSWER_TOKENS) or ANSWER_TOKENS
        if not self.input:
            return answer
        return min(answer, _MOST_RESERVED_BY_DEFAULT) if reserved is None else reserved


def limits_in(settings: Layer) -> list[ModelLimit]:
    values = {name: setting.value for name, setting in settings.items()}
    limits = []
    for match in filter(None, map(_CONTEXT.fullmatch, values)):
        prefix, provider, name = match.groups()
        if f"{prefix}.output" in values:
            sizes = values[match[0]], values[f"{prefix}.output"], values.get(f"{prefix}.input")
            limits.append(ModelLimit(prefix, provider, name, *sizes))
    return limits
