"""The sentence encoder, as its makers publish it."""

from pathlib import Path

MODEL = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
NETWORK, TOKENIZER = "onnx/model_quantized.onnx", "tokenizer.json"
DIMENSIONS = 384


class NoMeaning(Exception):
    """Why a site has to do with words."""


def model_file(name: str) -> bytes:
    import huggingface_hub as hub

    try:
        if not hub.try_to_load_from_cache(MODEL, name, revision=REVISION):
            # A download tries again for half a minute, which each build offline would wait out.
            hub.get_hf_file_metadata(hub.hf_hub_url(MODEL, name, revision=REVISION))
        return Path(hub.hf_hub_download(MODEL, name, revision=REVISION)).read_bytes()
    except Exception as error:  # Which HTTP library it uses depends on its version.
        raise NoMeaning(
            f"the encoder {MODEL} could not be downloaded from Hugging Face "
            f"({type(error).__name__}). Build again with a connection, or with --no-semantic"
        ) from error
