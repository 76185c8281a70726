"""What a user may choose about training, and how the rest follows from the labels and the records."""

from dataclasses import replace

import polars as pl
from pydantic import BaseModel, ConfigDict, Field

from engine.data.records import Records
from engine.kaer.settings import WARM_PAIRS, Prompting, Settings, WarmStart, default_encoder, settings_for

_SAMPLE = 2000


class TrainOptions(BaseModel):
    """None leaves a setting to the defaults for the encoder and the number of labels."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    encoder: str | None = None
    prompting: Prompting = Settings.prompting
    marks: bool = Settings.marks
    trained_layers: int | None = Field(None, ge=1)
    epochs: int | None = Field(None, ge=1)
    batch_size: int | None = Field(None, ge=1)
    learning_rate: float | None = Field(None, gt=0, le=1)
    max_length: int | None = Field(None, ge=16)
    warm_start: WarmStart = "guide"
    warm_pairs: int | None = Field(None, ge=0)
    seed: int = Field(0, ge=0, lt=2**32)

    def warm_count(self, settings: Settings) -> int:
        """The most pairs that the warm start adds."""
        usual = WARM_PAIRS if settings.trained_layers else 2 * WARM_PAIRS
        return 0 if self.warm_start == "none" else usual if self.warm_pairs is None else self.warm_pairs


def choose_settings(options: TrainOptions, labels: int, *, latin: bool = True) -> Settings:
    from engine.kaer.pretrained import best_device, load_config

    gpu = best_device().type == "cuda"
    encoder = options.encoder or default_encoder(latin=latin)
    return with_options(options, encoder, width=load_config(encoder).hidden_size, gpu=gpu, labels=labels)


def with_options(options: TrainOptions, encoder: str, *, width: int, gpu: bool, labels: int) -> Settings:
    defaults = settings_for(encoder, width=width, gpu=gpu, labels=labels)
    return replace(defaults, **options.model_dump(exclude={"encoder", "warm_start", "warm_pairs"}, exclude_none=True))


def is_latin(records: Records) -> bool:
    """Whether an English encoder can read these records: nine letters in ten are Latin."""
    texts = sample_texts(records)
    return 10 * texts.str.count_matches(r"\p{Latin}").sum() >= 9 * texts.str.count_matches(r"\p{L}").sum()


def sample_texts(records: Records) -> pl.Series:
    step = len(records) // _SAMPLE + 1
    values = [one.gather_every(step) for one in records.values]
    return pl.select(pl.concat_str(values, separator=" ", ignore_nulls=True)).to_series()
