"""Files from a repository on the Hugging Face Hub, and why they could not be fetched."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from tokspec.errors import InputError


def snapshot(repository: str, revision: str | None, patterns: list[str]) -> Path:
    """Fetch the files that match. `repository` may include a folder: OWNER/NAME/FOLDER."""
    from huggingface_hub import hf_hub_download, model_info, snapshot_download
    from huggingface_hub.utils import tqdm

    class Silent(tqdm):
        def __init__(self, *arguments: object, **options: object) -> None:
            super().__init__(*arguments, **options | {"disable": True})

    name, inner = _parts(repository)
    wanted = ["/".join([*inner, pattern]) for pattern in patterns]
    # A mirror may resolve `main` to a commit that it lacks, so ask for its default commit.
    commit = revision
    with suppress(Exception):  # The download then uses the cache, or reports the cause.
        commit = revision or model_info(name).sha
    try:
        root = snapshot_download(name, revision=commit, allow_patterns=wanted, tqdm_class=Silent)
        fetched = (path for pattern in wanted for path in Path(root).glob(pattern))
        if commit != revision and (path := next(filter(Path.is_file, fetched), None)):
            hf_hub_download(name, path.relative_to(root).as_posix())  # Caches `main`, for offline.
        return Path(root, *inner)
    except Exception as error:  # Each version of the client has its own HTTP library.
        cause, fix = _cause_and_fix(error, revision)
        raise InputError(f"{repository}: {cause}", fix) from error


def commit_of(folder: Path, repository: str) -> str:
    """The commit that `snapshot` fetched this folder from."""
    return folder.parts[-1 - len(_parts(repository)[1])]


def _parts(repository: str) -> tuple[str, list[str]]:
    """The repository's id, and the folders within it."""
    parts = repository.rstrip("/").split("/")
    if {"", ".", ".."}.intersection(parts[2:]):
        raise InputError(
            f"{repository}: is not a Hub id.", "Write OWNER/NAME or hf:OWNER/NAME/FOLDER."
        )
    return "/".join(parts[:2]), parts[2:]


def _reason_in(response: Any) -> str:
    """What the Hub says of a refusal, in a header or else in the body."""
    reason = response.headers.get("X-Error-Message")
    with suppress(ValueError, RuntimeError, AttributeError):  # The body may be unread, or no JSON.
        reason = reason or response.json().get("error")
    return " ".join(str(reason or "").split())[:300].rstrip(".")


def _cause_and_fix(error: Exception, revision: str | None) -> tuple[str, str]:
    from huggingface_hub import constants, errors

    responses = (getattr(cause, "response", None) for cause in (error, error.__cause__))
    response = next((response for response in responses if response is not None), None)
    status = None if response is None else response.status_code
    if isinstance(error, errors.HFValidationError):
        return "is not a Hub id.", "An id looks like google-bert/bert-base-uncased."
    if isinstance(error, errors.GatedRepoError):
        return "is gated.", "Accept its terms on the Hub, then log in with: hf auth login"
    if isinstance(error, errors.RevisionNotFoundError):
        return f"has no revision {revision} on the Hub.", "Name a branch, a tag or a commit."
    if status == 403 and (reason := _reason_in(response)):
        return f"the Hub refuses it: {reason}.", "Check your token's rights with: hf auth whoami"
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
