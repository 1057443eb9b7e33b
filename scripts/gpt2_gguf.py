"""Write a GPT-2 folder as a GGUF file, since Ollama runs that architecture but cannot import it.

python gpt2_gguf.py FOLDER FILE    # needs gguf and safetensors
"""

import json
import sys
from pathlib import Path

import gguf
from safetensors.numpy import load_file

# GPT-2 stores these matrices with their axes the other way round.
TRANSPOSED = ("c_attn.weight", "c_proj.weight", "c_fc.weight")


def main(folder: Path, target: Path) -> None:
    config = json.loads((folder / "config.json").read_text("utf-8"))
    tokenizer = json.loads((folder / "tokenizer.json").read_text("utf-8"))["model"]
    writer = gguf.GGUFWriter(target, "gpt2")
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_F16)
    writer.add_block_count(config["n_layer"])
    writer.add_context_length(config["n_ctx"])
    writer.add_embedding_length(config["n_embd"])
    writer.add_feed_forward_length(4 * config["n_embd"])
    writer.add_head_count(config["n_head"])
    writer.add_layer_norm_eps(config["layer_norm_epsilon"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("gpt-2")
    writer.add_token_list(sorted(tokenizer["vocab"], key=tokenizer["vocab"].get))
    writer.add_token_merges(tokenizer["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.GPT2, config["n_layer"])
    for name, tensor in load_file(folder / "model.safetensors").items():
        if known := names.get_name(name, try_suffixes=(".weight", ".bias")):
            tensor = tensor.T if name.endswith(TRANSPOSED) else tensor
            writer.add_tensor(known, tensor.astype("float16" if tensor.ndim == 2 else "float32"))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
