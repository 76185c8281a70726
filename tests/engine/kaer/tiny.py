def tiny_encoder(name, folder):
    """An untrained two-layer encoder of this one's family, with its real tokenizer."""
    import torch
    import transformers

    shape = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2, "num_hidden_layers": 2}
    config = transformers.AutoConfig.from_pretrained(name, initializer_range=0.2, **shape)
    torch.manual_seed(0)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(name).save_pretrained(folder)
    return str(folder)
