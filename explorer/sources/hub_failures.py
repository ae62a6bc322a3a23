"""What went wrong on the Hub, and what to do about it."""

import httpx2
from huggingface_hub import errors

from explorer.core import hosting

# Xet raises RuntimeError, and an HTML error page arrives as a JSON ValueError.
HUB_ERRORS = (httpx2.HTTPError, OSError, ValueError, RuntimeError, KeyError)


def answer_behind(error: BaseException) -> BaseException | None:
    """Returns the Hub's answer or the lack of one, which the libraries wrap in errors that blame the network."""
    cause: BaseException | None = error
    while cause is not None:
        if status_of(cause) or isinstance(cause, httpx2.TransportError | TimeoutError | errors.OfflineModeIsEnabled):
            return cause
        cause = cause.__cause__
    return None


def status_of(error: BaseException) -> int | None:
    return getattr(getattr(error, "response", None), "status_code", None)


def outage(error: BaseException) -> str | None:
    """Explains a failure that has nothing to do with what was asked, and so may pass. Any other gives None."""
    status = status_of(error)
    if status == 429:
        seconds = error.response.headers.get("Retry-After", "")  # type: ignore[attr-defined]
        wait = f"{seconds} seconds" if seconds.isdigit() else "a few minutes"
        return f"The Hub is limiting your requests (429). Wait {wait}, and try again. A login raises the limit."
    if status:
        down = f"The Hub is unreachable or out of order ({status}). Try again later, and see status.huggingface.co."
        return down if status >= 500 else None
    if isinstance(error, errors.OfflineModeIsEnabled):
        return "The Hub is unreachable, since HF_HUB_OFFLINE is set. Unset it, and try again."
    if isinstance(error, TimeoutError | httpx2.TimeoutException):
        said = str(error) if str(error).startswith("The Hub") else "The Hub gave no answer in time."
        return f"{said} Try again later, or on another connection."
    if isinstance(error, httpx2.TransportError | ConnectionError):
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            return "The Hub is unreachable, since its certificate is not trusted. Name your company's in SSL_CERT_FILE."
        return f"The Hub is unreachable ({type(error).__name__}). Check the network and any proxy, and try again."
    if isinstance(error, RuntimeError):
        return (
            "A transfer by Xet, the Hub's storage, failed. A firewall may block its hosts. "
            "Set HF_HUB_DISABLE_XET=1, and try again."
        )
    if isinstance(error, OSError) and error.strerror:
        return f"The Hub's cache on this machine cannot be used ({error.strerror}). Name another folder in HF_HOME."
    return "The Hub is unreachable or out of order: its answer made no sense. Check any proxy, and try again later."


def refusal(error: BaseException, repo: str, revision: str | None) -> str:
    """Explains why the Hub turned down a request to read."""
    status = status_of(error)
    log_in = "upload its files instead" if hosting.is_hosted() else "log in with `hf auth login`"
    if isinstance(error, errors.GatedRepoError):
        return f"{repo} is gated. Accept its terms on its page on the Hub, and then {log_in}."
    if isinstance(error, errors.RevisionNotFoundError):
        return f"{repo} has no revision {revision!r}. Check its branches and tags. Write a slash in one as %2F."
    if isinstance(error, errors.EntryNotFoundError):
        return f"The Hub lists a file of {repo} that it does not have (404). It may just have changed, so try again."
    if status == 404 or isinstance(error, errors.RepositoryNotFoundError):
        return (
            f"The Hub has no repository {repo}, or it is private ({status}), and there is no such folder here. "
            f"Check the spelling, or {log_in}."
        )
    if status == 401:
        return f"The Hub refused access to {repo} (401): the token is wrong or expired. Make a new one, and {log_in}."
    if status == 402:
        return f"The Hub wants a paid plan for this request to {repo} (402). Look at its owner's quota and billing."
    if status == 403:
        return f"The Hub refused access to {repo} (403). Check the name or the path, and your token's rights."
    said = getattr(error, "server_message", None) or "no reason given"
    return f"The Hub turned the request for {repo} down ({status}: {said[:300]})."
