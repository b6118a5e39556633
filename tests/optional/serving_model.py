"""Writes a Llama with random weights and GPT-2's tokenizer into the folder that is given.

It talks nonsense, but costs a server what a trained model of its size would.
"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np
from transformers import AutoTokenizer

LAYERS, WIDTH, HIDDEN, HEADS = 4, 256, 768, 4

folder = Path(sys.argv[1])
tokenizer = AutoTokenizer.from_pretrained("openai-community/gpt2")
tokenizer.save_pretrained(folder)
bpe = json.loads((folder / "tokenizer.json").read_text())["model"]
tokens = sorted(bpe["vocab"], key=bpe["vocab"].get)
types = [gguf.TokenType.NORMAL] * len(tokens)
types[tokenizer.eos_token_id] = gguf.TokenType.CONTROL

partial = folder / "model.partial"
writer = gguf.GGUFWriter(partial, "llama")
writer.add_context_length(2048)
writer.add_block_count(LAYERS)
writer.add_embedding_length(WIDTH)
writer.add_feed_forward_length(HIDDEN)
writer.add_head_count(HEADS)
writer.add_layer_norm_rms_eps(1e-5)
writer.add_tokenizer_model("gpt2")
writer.add_tokenizer_pre("gpt-2")
writer.add_token_list(tokens)
writer.add_token_types(types)
writer.add_token_merges([" ".join(pair) for pair in bpe["merges"]])
writer.add_bos_token_id(tokenizer.bos_token_id)
writer.add_eos_token_id(tokenizer.eos_token_id)

random = np.random.default_rng(0)


def matrix(rows, columns):
    return random.normal(0, 0.02, (rows, columns)).astype(np.float16)


# At temperature 0 only whole words win: a server holds back a token that is part of a character.
output = matrix(len(tokens), WIDTH)
output[[not (token[0] == "Ġ" and token[1:].isascii()) for token in tokens]] = 0
ones = np.ones(WIDTH, np.float32)
writer.add_tensor("token_embd.weight", matrix(len(tokens), WIDTH))
writer.add_tensor("output_norm.weight", ones)
writer.add_tensor("output.weight", output)
for layer in range(LAYERS):
    tensors = {
        "attn_norm": ones,
        **{f"attn_{part}": matrix(WIDTH, WIDTH) for part in ("q", "k", "v", "output")},
        "ffn_norm": ones,
        "ffn_gate": matrix(HIDDEN, WIDTH),
        "ffn_up": matrix(HIDDEN, WIDTH),
        "ffn_down": matrix(WIDTH, HIDDEN),
    }
    for name, tensor in tensors.items():
        writer.add_tensor(f"blk.{layer}.{name}.weight", tensor)

writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()
partial.rename(folder / "model.gguf")
