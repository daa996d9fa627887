"""The small language model that the tests run. As a script, this prints its folder."""

from pathlib import Path

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"
FILES = (
    "config.json",
    "generation_config.json",
    "model.safetensors",
    "tokenizer.json",
    "tokenizer_config.json",
)


def download():
    """Fetch the model's files by name, since not every mirror of the hub can list them."""
    from huggingface_hub import hf_hub_download

    paths = [Path(hf_hub_download(NAME, name)) for name in FILES]
    return paths[0].parent


if __name__ == "__main__":
    print(download())
