"""Where the model's files are. Only `fetch` uses the network."""

import os
from pathlib import Path

MODEL = "facebook/sam2.1-hiera-tiny"
FILES = ["config.json", "model.safetensors"]
OWN_FOLDER = "MEIBODESK_SAM"  # for a computer that is offline: a folder with those files


def folder() -> Path:
    if own := os.environ.get(OWN_FOLDER):
        return Path(own)
    from huggingface_hub import try_to_load_from_cache

    cached = [try_to_load_from_cache(MODEL, name) for name in FILES]
    if not all(isinstance(path, str) for path in cached):
        raise FileNotFoundError(f"{MODEL} has not been downloaded")
    return Path(str(cached[0])).parent


def are_present() -> bool:
    try:
        return all((folder() / name).is_file() for name in FILES)
    except FileNotFoundError:
        return False


def fetch() -> None:
    from huggingface_hub import snapshot_download

    snapshot_download(MODEL, allow_patterns=FILES, local_dir=os.environ.get(OWN_FOLDER) or None)
