"""Files from a repository on the Hugging Face Hub, and why they could not be fetched."""

from pathlib import Path

from tokspec.errors import InputError


def snapshot(repository: str, revision: str | None, patterns: list[str]) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import tqdm

    class Silent(tqdm):
        def __init__(self, *arguments: object, **options: object) -> None:
            super().__init__(*arguments, **options | {"disable": True})

    try:
        return Path(
            snapshot_download(
                repository, revision=revision, allow_patterns=patterns, tqdm_class=Silent
            )
        )
    except Exception as error:  # Each version of the client has its own HTTP library.
        cause, fix = _cause_and_fix(error, revision)
        raise InputError(f"{repository}: {cause}", fix) from error


def _cause_and_fix(error: Exception, revision: str | None) -> tuple[str, str]:
    from huggingface_hub import constants, errors

    responses = (getattr(cause, "response", None) for cause in (error, error.__cause__))
    status = next((response.status_code for response in responses if response is not None), None)
    if isinstance(error, errors.HFValidationError):
        return "is not a Hub id.", "An id looks like google-bert/bert-base-uncased."
    if isinstance(error, errors.GatedRepoError):
        return "is gated.", "Accept its terms on the Hub, then log in with: hf auth login"
    if isinstance(error, errors.RevisionNotFoundError):
        return f"has no revision {revision} on the Hub.", "Name a branch, a tag or a commit."
    if status in (401, 403, 404):
        return (
            "is neither a path here nor a repository on the Hub that you can read.",
            "Check the spelling. For a private one, log in with: hf auth login",
        )
    if constants.HF_HUB_OFFLINE:
        return (
            "is not in the Hub's cache, and HF_HUB_OFFLINE is set.",
            "Unset it, or give a path.",
        )
    if isinstance(error, OSError) and error.filename:
        return f"cannot be stored in {error.filename}: {error.strerror}.", "Set HF_HOME elsewhere."
    cause = f"it answered with status {status}" if status else "it could not be reached"
    return f"was not fetched from the Hub, as {cause}.", "Try again later, or give a folder."
