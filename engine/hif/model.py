"""A trained HIF model, and the one safetensors file that holds all of it. The file has no record's values."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save
from tokenizers import Tokenizer

from engine.data.arrays import Floats
from engine.errors import KatmatchError
from engine.hif.settings import Round, Settings
from engine.hif.words import Lexicon

_FORMAT = "katmatch-hif-1"


@dataclass(frozen=True, eq=False)
class Hif:
    attributes: tuple[str, ...]
    settings: Settings
    embedding: str
    """The name of the pretrained model that the lexicon came from."""
    lexicon: Lexicon
    weights: dict[str, Floats]
    curve: tuple[Round, ...]
    records: int
    """How many records it was trained and checked on."""
    reliance: Floats
    """Row i, column j: the share of attribute i's embedding that is owed to attribute j."""


def hif_bytes(model: Hif) -> bytes:
    about = {
        "attributes": model.attributes,
        "settings": asdict(model.settings),
        "embedding": model.embedding,
        "curve": [asdict(one) for one in model.curve],
        "records": model.records,
    }
    tensors = {f"network.{name}": weight for name, weight in model.weights.items()} | {
        "table": model.lexicon.table,
        "tokenizer": np.frombuffer(model.lexicon.tokenizer.to_str().encode(), np.uint8),
        "reliance": model.reliance,
    }
    # One entry, since safetensors writes several in no fixed order.
    return save({name: np.ascontiguousarray(one) for name, one in tensors.items()}, {_FORMAT: json.dumps(about)})


def load_hif(path: Path) -> Hif:
    try:
        with safe_open(path, "np") as file:
            about = json.loads(file.metadata()[_FORMAT])
            tensors = {name: file.get_tensor(name) for name in sorted(file.keys())}
        settings = Settings(**about["settings"])
        tokenizer = Tokenizer.from_str(tensors.pop("tokenizer").tobytes().decode())
        lexicon, reliance = Lexicon(tensors.pop("table"), tokenizer, settings.spelling), tensors.pop("reliance")
        weights = {name.removeprefix("network."): weight for name, weight in tensors.items()}
        curve = tuple(Round(**one) for one in about["curve"])
        return Hif(
            tuple(about["attributes"]),
            settings,
            about["embedding"],
            lexicon,
            weights,
            curve,
            about["records"],
            reliance,
        )
    except Exception as error:  # The tokenizers library raises nothing narrower.
        raise KatmatchError(
            f"{path.name} is missing, damaged, or no HIF model that this Katmatch can read. Export the rules again."
        ) from error
