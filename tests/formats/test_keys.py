"""The keys under which released versions stored replies. A changed key buys a reply again.

Never edit a key. Add a row for each new provider or setting, once it is released.
Computing a key makes no call, so the default addresses are pinned too.
"""

import pytest

from chesseval import Agent, Image, Message, Request, Settings, Tool, ToolCall
from chesseval.core.messages import Hint
from chesseval.core.registry import Registry
from chesseval.runner.replies import Cache

SAMPLE = ("q1", 1, 1)
"""The item, the trial, and how many times the attempt has asked this."""

SCHEMA = {"type": "object", "properties": {"move": {"type": "string"}}, "required": ["move"]}
CALL = ToolCall("t1", "legal", '{"move": "Re8"}')
SIGNED = [{"type": "thinking", "thinking": "Is Re8 legal?", "signature": "signed"}]
REQUESTS = {
    "plain": Request.of("Your move. ♜"),
    "capped": Request.of("Your move.", max_tokens=8192),
    "system": Request.of("Your move.", system="Play chess.", max_tokens=8192),
    "hinted": Request.of("Your move.", hint=Hint("q1", fen="8/8/8/8/8/8/8/K6k w - - 0 1")),
    "image": Request.of("Your move.", images=(Image(b"\x89PNG\r\n\x1a\n"),)),
    "schema": Request.of("Your move.", schema=SCHEMA),
    "tool turn": Request.of("Your move.", tools=(Tool("legal", "Try a move.", SCHEMA),)).continued(
        Message("assistant", tool_calls=(CALL,), native=SIGNED),
        Message("tool", "Re8 is legal.", answers=CALL),
    ),
    "hosted code": Request.of("Your move.", hosted_code=True),
    "choices": Request.of("Your move.", choices=("e4", " e4")),
    "stop": Request.of("1. e4", stop=("\n", " 2."), max_tokens=8),
    "temperature": Request.of("Your move.", temperature=0.7),
}

KEYS = {
    "anthropic/claude-sonnet-5": {
        "plain": "42de00456e8d3ba37f7569c258af872703d8d58adc94cfef11f63d7eedd2c97e",
        "capped": "1a1d7c80065c7efb2d429ba5cc32e3390ffe3a560f3b894b0dd2b280499080df",
        "image": "2b8aa83c389ce7f5240ff6e9998da176a30c89ad1f44453cb5c167508156d4ed",
        "schema": "68ca768349301271536a222131b24fd1c88665d99bf26e96069410993a22af8f",
        "tool turn": "23e16069e0cd5d3e35bd30cd2e1c6e1bf8d941e938d93df388c48ab974c14bf8",
        "hosted code": "26384dd7f97167e371948498afacfc37ac15539c48e79893af7e0362ff5e8409",
        "stop": "aa8c721b3dff6a8af39429d0752396f81f4a750fd76a99bc9c77a5ffe1a3ced9",
    },
    "anthropic/claude-haiku-4-5,effort=low": {
        "capped": "af1de341bf379a913ee3214c90adce279dd9281852b3e090c2f525c7a2a38140",
    },
    "anthropic/claude-haiku-4-5,thinking=off,max_tokens=100": {
        "capped": "bf6586a6cafca5301ec5e99f0b4cc75ed151280650715ad2bf080dc6b0696567",
    },
    "anthropic/claude-haiku-4-5,thinking=2048,base_url=http://127.0.0.1:1": {
        "system": "3db4c2f6c9ed8b1a4f3b46058036486a8ee2c286ecb93cf91508118ff91c0db4",
    },
    'anthropic/claude-haiku-4-5,extra_body={"max_tokens":100}': {
        "capped": "9dc325ad986f850031b737adf7e4c9e409fff6b742ead9a6320cd7775a893ee7",
    },
    "openai/gpt-5": {
        "plain": "4f3e5703e4adaad72c382ba46ae903c88390f219fbb4fa1e5b8a783e7e12cf04",
        "capped": "9317130dac794effbbbed9cde2fef3e5e217a748a7f3751d461efdef19dcae87",
        "image": "2639f963faca077f4a12796c3fa6bdb74cb5ef6a7bd98d25c127c313efa41048",
        "schema": "8b44c6801c7c515db40e9b2851762f5f43cacc081750bc77ed052c7193d70101",
        "tool turn": "db34f990000b2cd8f129247c7b96643c19155a6c81e476380a7d78412673999f",
        "hosted code": "931015ac9017c80be02b11f67bf54c8e7d8603a983d30c9e9eddf932ad62b014",
        "stop": "d2c47304f65f78ad190aa04f3dc66fa738ea6b8257a0f96fad2c7cb6afc444b4",
        "temperature": "40f6870967845a1e7734ef309deac9e1073823f4c1bbb1db004b6b4baa931c76",
    },
    "openai/gpt-5,effort=none": {
        "capped": "e24a6333cd98805c1f532667095b60e2ccf2886afbe8094d767b4451a6351e8b",
    },
    "openai/gpt-5,thinking=on,max_tokens=32768": {
        "capped": "9dd4579be79f4cee5021eecc4a7c83c51ede05023bc2f0ab1b90fa5832da5a17",
    },
    "openai/gpt-6-sol,effort=high,base_url=http://127.0.0.1:1": {
        "system": "3c54099d1518ef6e3cfcca381330762cb414a9a57e88838c7686cb70f78f183e",
    },
    'openai/gpt-5,extra_body={"max_output_tokens":100}': {
        "capped": "05017abb22dfbe083d4c311583bd2889960c42a537ce2294ffab2a511e41d12b",
    },
    "google/gemini-2.5-pro": {
        "plain": "b5488ebab34faabfff95db1f03abad5233c903b7f9c83b467d4269317cbfd83c",
        "capped": "47c1c567a71dc9174386a65405389627b4b68b07f5bb8bdecb4315f5f6c74742",
        "image": "57d89f6a1b3ed1ba9e687847965e1f47f8a41b3be13fc0a3af5f20fe5c5d223d",
        "schema": "45372f251e30501d4e32010961e3b2ff019c854952932d4ccd0bfb348f83bf5a",
        "tool turn": "3a4368db350192210346ccc94871339257adb71ba21d2d8d4a40896b23ecaf1a",
        "hosted code": "ca0e8d550a82279a831485754344070b7166a985ad2a94617c01ad4cbc96af8f",
        "stop": "f71476b727d5b4007c58489e0a964b1eb8dbfa7a3f95716bb4933e22a915a284",
        "temperature": "f25e53eee9042c3385e0e2d53230f9812de65eb286401a82af30176509e49dd2",
    },
    "google/gemini-2.5-pro,thinking=1024": {
        "capped": "79a2f524f1679ce840d4f9612a9bed414d123e62210b6667fdd444145c13ed5f",
    },
    "google/gemini-3.8-flash,effort=low": {
        "capped": "bd08954ceb78c4add4c61a245b5274344f1f4a081c4a541f39ce0782bd5ea08a",
    },
    "google/gemini-3.8-flash,temperature=0.5,base_url=http://127.0.0.1:1": {
        "system": "fbbc0b890bbc7fda08206e149e929b4e2f8fc713705a83b60539dbf2038b966b",
        "temperature": "148e9b0e12f2e53a0da12ec87ffa2b6e29142733347febc4eb3c05e34c3a6208",
    },
    'google/gemini-2.5-pro,extra_body={"generationConfig":{"maxOutputTokens":100}}': {
        "capped": "54987c7ba1d8e3d54d183a5e3b7ed09f21355a6149daa622217b7052b507f755",
    },
    "compat/chat,base_url=http://127.0.0.1:1": {
        "plain": "ef4ec288448b92e0e6cf836afe3bd0003aefc919079b66d8d52230722423ff81",
        "system": "58859b0272756491e6084f6b985f6d817b8176ef95c0f165664443edc2079ecf",
        "hinted": "8286c7540607294af91217456c03901f14f075341fa013782d3e4622df1c9411",
        "image": "7c570e574202a868173ade014701ebb0cf8693fe81d5b69d0571d07ebb4cd66d",
        "schema": "e69741995dfdf7bf10cb81db97902130cf835203021a1c5c260fafed4644d426",
        "tool turn": "af089e583a55e3e889040929e2062c5d06719743c0d567f17ec3ef1f6ab5f7f3",
    },
    "compat/chat,api=chat,effort=low,temperature=0,base_url=http://127.0.0.1:1": {
        "capped": "59b2c4ce31719526d968cfcc5629513142367274da0ccca71e982f30aa7eb80c",
    },
    'compat/chat,extra_body={"top_k":20},base_url=http://127.0.0.1:1': {
        "capped": "8bff0a955a667592b43ca583707ee492a47d6ce643764bd77c56d6025b65f2ac",
    },
    'compat/chat,extra_body={"max_completion_tokens":100},base_url=http://127.0.0.1:1': {
        "plain": "c3ec4e7767290d26e8add61314d5c55d47464e0d1faafe0e5e8896add84fc661",
        "capped": "64b7321e505d10d16cb0be0943a3809f7b866f0bcb1aac4507ec539063bec946",
    },
    'compat/chat,extra_body={"api_key":"made-up"},base_url=http://127.0.0.1:1': {
        "capped": "b01084d1bca5c9a02110b351bc5d35334d1f4c5bad09e35402bff0f56e476cdf",
    },
    "compat/base,api=completions,base_url=http://127.0.0.1:1": {
        "system": "29e26e321e1abaf899b21c940c0784f0e9ea0f6004c43c18e425f73e3619def6",
        "stop": "74cf3cb3909dc05a6bb5f9c0a71a71b777fbbcfcc028e85ac56b2e8dd4d9df2e",
        "temperature": "b3e7704831b804cff62639720086c56a4fe08cddcb80a9fd67c17d1abe8c266a",
    },
    "openrouter/openai/gpt-5": {
        "capped": "2e544bb85da0e19ca09ea9bd83046be64c6621ebd039c09e7ed7ec5173421797",
        "image": "2d8d2b3aca369b1bcb5662a79a0a9a60d62c7965f3152a823fa0b50fe9a6f5b2",
        "tool turn": "cedc919e01efc6dd52cd2c1a3d7c24700bfc846b27657e3e20ca256a637ff636",
    },
    "openrouter/anthropic/claude-haiku-4.5,thinking=2048": {
        "capped": "5970fa4209556071a446c0a45a45701fbbf618ab38ee43405df05104b6d8d7c7",
    },
    'openrouter/qwen/qwen3-32b,extra_body={"provider":{"only":["groq"]}}': {
        "capped": "c272429a6896a21ce70043adcd8223aa863327ba98908a05b8547784f014acd1",
    },
    "vercel/google/gemini-2.5-pro": {
        "capped": "e65138eabea973ea3f5d6bcdda1154657c2cad626092d8df1d66ab9fc3da581a",
        "schema": "43359360aa49a516ea39fc158fff5d93597e5219f770466b35440e8b2a2d262a",
    },
    "vercel/openai/gpt-5,effort=minimal": {
        "capped": "18a8c4c09baaf24d4cc4625973f29d8d902c2ea5b9a56f1a5bec6c92c6bc4744",
    },
    "ollama/qwen3:8b": {
        "capped": "ac18854541ef67e9f8dc8fbe40dd13e756d9fe2ecad0171daaff29c826c02a83",
        "tool turn": "457784e85bad55a67428b79e6f70ae5bfc39df54da646e4c45439913d5120104",
    },
    "ollama/qwen3:8b,thinking=off": {
        "capped": "0253307bcb2fa4138d4f2a984672fe73c1c3292553fc626b300657a878deff3e",
    },
    "vllm/Qwen/Qwen3-8B": {
        "capped": "56396e23797e3aa2a08580b13272999cda8a3e4ee14c4a953d88501426e4c60b",
        "choices": "9e11f069008945c2ffb9ab8b0d49362b2c469b494b12cbcaff1840b092fe4211",
    },
    "vllm/Qwen/Qwen3-8B,thinking=on": {
        "capped": "64d0fa15235cc0ff257aa7d5b65b1966cd836a1fd7b45c3690c6e2fa3acc8be4",
    },
    "vllm/Qwen/Qwen3-8B-Base,api=completions": {
        "choices": "ad88663682c2854008bd17b8b8e35a8aa7eb5cdf202d2ef0feb34e3409274631",
        "stop": "b17095086980a848cb8de3e168b8cca9704d24f936c5f587eab0769b13dfad06",
    },
    "llamacpp/small": {
        "capped": "04d8e4790f533defb68b3f6115d9f71070bafb7a5c8049667d9b1681e59c9008",
        "choices": "84dc5914e2ef46882f5921e37200b4c57b862e44d0dfe8bd09624df60b6579f4",
        "schema": "306839ecf24f28370a8c29d45e33be42e5a19e1617c6187dae8c7da0510d88ae",
    },
    "llamacpp/small,api=completions,max_tokens=96": {
        "stop": "ed3971fcbd21eec4b637dbdc3d11a90f75da695f7c6895aaf20a2490c4980535",
    },
    "hf/HuggingFaceTB/SmolLM2-135M-Instruct": {
        "capped": "a68f89225a388a79ed754dff5c57b2c7a7dc054cf681faff8580c497226ac40d",
        "system": "43c2337e522134b7cf825dcc9d041c78ef50ee71b1762cdd1502eef8f49c9d0b",
        "choices": "5fd394c36b59bdbc84089daad451b75c52277aaa72f68ce8e4b44c3a9865dfd0",
    },
    "hf/HuggingFaceTB/SmolLM2-135M-Instruct,max_tokens=96,batch_size=4,device=cpu": {
        "capped": "68b8b7ff706a75f6cecf455aa248a8230d84ce196d6e65d2e842acfeff12e6c7",
    },
    "hf/Qwen/Qwen3-0.6B,thinking=on,revision=main,dtype=bfloat16": {
        "capped": "0a6d9132c77d3d6d4d8355bdc8ddc4f6ff8bfac246dfd15b33ef5e208c6164de",
    },
    "hf/openai-community/gpt2,api=completions,temperature=0.3": {
        "stop": "5e76a4109182cf1b7d1fb5ad238361a427f0d9b1316614db73635f9ac81d1079",
    },
    "replay/replies.jsonl": {
        "capped": "2eb8addcdcdec24ab176b70e0bd57441c385ffdbab07022d69bd598d569e8e12",
        "image": "f4b8a051a1f290f53f4837cb14473cec3ccd041c125fc409f6153352ba5a6a6b",
    },
    "random": {
        "capped": "671e71c4d27e3e82f38c34f559c093a1cac8f2201071a37e048984b7a7f17692",
        "hinted": "f32291da255fa482b7aa184c2025b73203a7ffa39996947682454690ed2d5a52",
        "choices": "38240f5ac3fc45ef6aff242285e99e5b56ddd5fd1a3be721d1f7ae0ae0973559",
    },
    "random,seed=7": {
        "capped": "1e69612000610c1b15325b71d0ca598b956bc0531a0293e9d3abf4ea0934d3ce",
    },
    "stockfish": {
        "capped": "98fd21fb2441f9bd84a000806c4d5cf67627c35e7dc89384e1e03d2d61c917a9",
        "hinted": "b5cdc41dd776e3f36d0599b039e6eaf556e2752950ae2092da420622f11988f2",
    },
    "stockfish,depth=4,search_timeout=9": {
        "capped": "10ceabe32332c8f3defd7e82e15e65840542e39a5ca8eada612d2bf7e3c3c10b",
    },
    "stockfish,level=0,seed=7": {
        "capped": "794b21cd53bc5e142cb88498959dab643366dfa480f577ba2bd7b41dbf5a0f14",
    },
    "stockfish,rung=3": {
        "capped": "84df6b2ec58d84a3732c2191503a1e484225f604babfd2bef35e1756905b2b37",
    },
    "wikipedia": {
        "plain": "a27016e35e4987482e241a9de2ca718dbed1c06d8b070e2375a596cc42683086",
    },
    "tavily": {
        "plain": "7638f0b0334abcf3b43bccca0121081d1a02c7febc37e46e7861d8541a7be615",
    },
}

STEP_KEYS = {
    "coach/openai/gpt-5,engine=off": (
        "db34f990000b2cd8f129247c7b96643c19155a6c81e476380a7d78412673999f"
    ),
    "coach/anthropic/claude-haiku-4-5,effort=low,max_tokens=4096,legal=off": (
        "6c878f0d89a115df79c6c3cc4220750e9ee5d2ffa58635a6919effed62b6a9e0"
    ),
}
"""Of the request "tool turn", as an agent puts it to the model that it wraps."""

ENGINE = """\
#!/bin/sh
while read -r command; do
  case $command in
    uci) echo "id name Stockfish 17.1"; echo uciok ;;
    isready) echo readyok ;;
    quit) exit ;;
  esac
done
"""


def stored_key(provider, request):
    return Cache(provider, None, None).prepare(request, SAMPLE)[0]


@pytest.fixture
def provider(tmp_path, monkeypatch):
    """Build a provider beside a file to replay, and an engine of the same name on any machine."""
    (tmp_path / "replies.jsonl").write_bytes(b'{"item": "q1", "response": "e1e8"}\n')
    engine = tmp_path / "engine"
    engine.write_text(ENGINE, "utf-8")
    engine.chmod(0o755)
    monkeypatch.setenv("CHESSEVAL_STOCKFISH", str(engine))
    monkeypatch.chdir(tmp_path)
    return Registry(Settings()).provider


@pytest.mark.parametrize("spec", KEYS)
def test_keys_never_change(provider, spec):
    model = provider(spec)
    assert {name: stored_key(model, REQUESTS[name]) for name in KEYS[spec]} == KEYS[spec]


@pytest.mark.parametrize("spec", STEP_KEYS)
def test_keys_of_an_agents_steps_never_change(provider, spec):
    agent = provider(spec)
    assert isinstance(agent, Agent)
    assert stored_key(agent.wrapped, REQUESTS["tool turn"]) == STEP_KEYS[spec]


@pytest.mark.parametrize(
    "setting",
    [
        "name=mine",
        "api_key_env=TOY_KEY",
        "price_in=1,price_out=5",
        "concurrency=2,retries=0,timeout=9,patience=9",
        "base_url=https://api.openai.com/v1/",
    ],
)
def test_settings_that_shape_no_reply_are_not_in_its_key(provider, setting):
    model = provider(f"openai/gpt-5,{setting}")
    assert stored_key(model, REQUESTS["plain"]) == KEYS["openai/gpt-5"]["plain"]


@pytest.mark.parametrize(
    ("spec", "variable"),
    [
        ("anthropic/claude-haiku-4-5,thinking=2048", "ANTHROPIC_BASE_URL"),
        ("openai/gpt-6-sol,effort=high", "OPENAI_BASE_URL"),
        ("google/gemini-3.8-flash,temperature=0.5", "GOOGLE_GEMINI_BASE_URL"),
    ],
)
def test_an_address_from_the_environment_gives_the_same_key(provider, monkeypatch, spec, variable):
    monkeypatch.setenv(variable, "http://127.0.0.1:1")
    pinned = KEYS[f"{spec},base_url=http://127.0.0.1:1"]["system"]
    assert stored_key(provider(spec), REQUESTS["system"]) == pinned
