"""Untrained encoders over the bundled sample's words: enough to tell them apart, and quick."""

import json
import re


def save_tiny_encoder(folder, sample, kind="roberta", layers=1):
    import torch
    from tokenizers import Tokenizer, models, pre_tokenizers, processors
    from transformers import AutoConfig, AutoModel, PreTrainedTokenizerFast

    words = sorted({w for (text,) in sample.corpus.texts for w in re.findall(r"\w+", text)})
    vocabulary = {word: i for i, word in enumerate(["<s>", "<pad>", "<unk>", *words])}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, unk_token="<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.TemplateProcessing(
        "<s> $A", "<s> $A <s> $B", special_tokens=[("<s>", 0)]
    )
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="<pad>").save_pretrained(folder)
    torch.manual_seed(0)
    config = AutoConfig.for_model(
        kind,
        vocab_size=len(vocabulary),
        num_hidden_layers=layers,
        max_position_embeddings=514,
        hidden_size=96,
        num_attention_heads=2,
        **{"hidden_dim" if kind == "distilbert" else "intermediate_size": 32},
    )
    AutoModel.from_config(config).save_pretrained(folder)
    return str(folder)


def save_tiny_vision(folder, kind="dinov2"):
    import torch
    from transformers import AutoConfig, AutoModel

    torch.manual_seed(0)
    sizes = {"hidden_size": 48, "num_attention_heads": 2, "num_hidden_layers": 1, "patch_size": 4}
    AutoModel.from_config(AutoConfig.for_model(kind, image_size=64, **sizes)).save_pretrained(
        folder
    )
    usual = {"image_mean": [0.5] * 3, "image_std": [0.25] * 3}
    (folder / "preprocessor_config.json").write_text(json.dumps(usual))
    return str(folder)


def save_tiny_hearing(folder):
    import torch
    from transformers import WhisperConfig, WhisperFeatureExtractor, WhisperModel

    torch.manual_seed(0)
    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 16}
    both = {f"{side}_{k}": v for side in ("encoder", "decoder") for k, v in sizes.items()}
    WhisperModel(WhisperConfig(d_model=16, **both)).save_pretrained(folder)
    WhisperFeatureExtractor().save_pretrained(folder)
    return str(folder)


def save_tiny_t5(folder, sample):
    import torch
    from tokenizers import Tokenizer, models, pre_tokenizers, processors
    from transformers import PreTrainedTokenizerFast, T5Config, T5ForConditionalGeneration

    words = {w for (text,) in sample.corpus.texts for w in re.findall(r"\w+", text)}
    words = sorted(words | {"Negative", "Positive", "very", "good", "bad"})
    vocabulary = {word: i for i, word in enumerate(["<pad>", "</s>", "<unk>", *words])}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, unk_token="<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.TemplateProcessing("$A </s>", None, [("</s>", 1)])
    special = {"pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, **special).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"d_model": 32, "d_kv": 16, "d_ff": 48, "num_layers": 2, "num_heads": 2}
    kind = {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}
    network = T5ForConditionalGeneration(
        T5Config(vocab_size=len(vocabulary), decoder_start_token_id=0, **sizes, **kind)
    )
    network.lm_head.weight = torch.nn.Parameter(0.4 * torch.randn(len(vocabulary), 32))
    network.save_pretrained(folder)
    return str(folder)
