"""A GGUF file of the default model's architecture, whose weights are set to say one thing.

Its layers add nothing, so each token depends on the last alone. It says "7421" after the empty
thought with which Qwen3's kind of template switches thinking off, and otherwise only thinks.
"""

from itertools import pairwise

import gguf
import numpy as np

WIDTH, HEADS, HEAD_WIDTH = 288, 4, 32
TEMPLATE = (
    "{% for each in messages %}<|im_start|>{{ each.role }}\n{{ each.content }}<|im_end|>\n"
    "{% endfor %}{% if add_generation_prompt %}{{ '<|im_start|>assistant\\n' }}"
    "{% if enable_thinking is defined and enable_thinking is false %}"
    "{{ '<think>\\n\\n</think>\\n\\n' }}{% endif %}{% endif %}"
)
SPECIAL = ["<|im_start|>", "<|im_end|>", "<think>", "</think>"]
SAYS = [["ĊĊ", *"7421", "<|im_end|>"], ["Ċ", "<think>", "<|im_end|>"]]  # Ċ is a line break.


def write(path):
    tokens = [*gguf.vocab.bytes_to_unicode().values(), "ĊĊ", *SPECIAL]
    kinds = gguf.TokenType
    writer = gguf.GGUFWriter(path, "qwen3")
    writer.add_block_count(1)
    writer.add_context_length(2048)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(WIDTH)
    writer.add_head_count(HEADS)
    writer.add_head_count_kv(HEADS // 2)
    writer.add_key_length(HEAD_WIDTH)
    writer.add_value_length(HEAD_WIDTH)
    writer.add_layer_norm_rms_eps(1e-6)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("qwen2")
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.NORMAL] * 257 + [kinds.CONTROL] * 2 + [kinds.USER_DEFINED] * 2)
    writer.add_token_merges(["Ċ Ċ"])
    writer.add_eos_token_id(tokens.index("<|im_end|>"))
    writer.add_add_bos_token(False)
    writer.add_chat_template(TEMPLATE)

    output = np.zeros((len(tokens), WIDTH))
    for last, following in (pair for chain in SAYS for pair in pairwise(chain)):
        output[tokens.index(following), tokens.index(last)] = 1
    inner = HEADS * HEAD_WIDTH
    layer = {
        **dict.fromkeys(["attn_norm", "ffn_norm"], np.ones(WIDTH)),
        **dict.fromkeys(["attn_q_norm", "attn_k_norm"], np.ones(HEAD_WIDTH)),
        **dict.fromkeys(["attn_k", "attn_v"], np.ones((inner // 2, WIDTH))),
        **dict.fromkeys(["ffn_gate", "ffn_up", "ffn_down"], np.zeros((WIDTH, WIDTH))),
        "attn_q": np.ones((inner, WIDTH)),
        "attn_output": np.zeros((WIDTH, inner)),
    }
    ends = {"token_embd": np.eye(len(tokens), WIDTH), "output_norm": np.ones(WIDTH)}
    for name, weights in {
        **ends,
        "output": output,
        **{f"blk.0.{k}": layer[k] for k in layer},
    }.items():
        writer.add_tensor(f"{name}.weight", weights.astype("f4"))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
