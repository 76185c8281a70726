"""How every model comes from Hugging Face: with no telemetry, no endless wait, and a plain message on failure."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx2
from huggingface_hub import __version__, constants, errors, get_session

from engine.errors import KatmatchError

_UNREACHABLE = (httpx2.HTTPError, errors.OfflineModeIsEnabled, errors.LocalEntryNotFoundError)


@contextmanager
def from_hub(name: str, failure: str, advice: str) -> Iterator[None]:
    """Loading `name`, a model on the hub or a folder, goes inside. The message is `failure`, a reason and `advice`."""
    # Else transformers posts the name of a model without safetensors to a service, and loads its pull request.
    os.environ.update(DISABLE_SAFETENSORS_CONVERSION="1", HF_HUB_DISABLE_TELEMETRY="1")
    constants.HF_HUB_DISABLE_TELEMETRY = True  # The library reads that variable when it is imported.
    if _restrain not in (hooks := get_session().event_hooks["request"]):
        hooks.append(_restrain)
    try:
        yield
    except (KatmatchError, MemoryError):
        raise
    except Exception as error:  # The tokenizers library raises nothing narrower.
        raise KatmatchError(f"{failure}: {_reason(name, error)}. {advice}") from error


def _restrain(request: httpx2.Request) -> None:
    # With telemetry off, transformers still sends an id of the process and the versions of other packages.
    request.headers["User-Agent"] = f"katmatch; hf_hub/{__version__}"
    # The library would wait for ever for its API, and a minute for each of its further tries at a file.
    seconds = max(constants.HF_HUB_DOWNLOAD_TIMEOUT, constants.HF_HUB_ETAG_TIMEOUT)
    request.extensions["timeout"] = httpx2.Timeout(seconds).as_dict()


def _reason(name: str, error: BaseException) -> str:
    causes = [error]
    while cause := causes[-1].__cause__:
        causes.append(cause)
    if any(isinstance(one, errors.HfHubHTTPError) and one.response.status_code in (401, 403, 404) for one in causes):
        return "Hugging Face refused it, so it is misspelt, private or blocked on this network"
    if any(isinstance(one, _UNREACHABLE) for one in causes):
        return "its first use needs a network connection to Hugging Face, which failed"
    said = str(error).strip().partition("\n")[0].rstrip(".")
    if Path(name).is_dir():
        return said
    return f"{said}. If its download is damaged, delete it from {constants.HF_HUB_CACHE}"
