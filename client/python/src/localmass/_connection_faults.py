"""Says why a connection failed, in the words of client/cpp, where gRPC is terse."""

from pathlib import Path

_CLOSED = ("socket closed", "connection reset", "broken pipe", "end of tcp stream")


def explained(
    message: str,
    uses_tls: bool,
    ca_file: str | Path | None,
    certificate_file: str | Path | None,
) -> str:
    """`message` is that of a call that was UNAVAILABLE."""
    text = message.lower().replace("_", " ")
    if "last error:" not in text:
        return message
    if "wrong version number" in text:
        cause = "the server did not answer in TLS; it probably serves plain text"
    elif "certificate verify failed" in text:
        signer = (
            f"an authority in {ca_file}"
            if ca_file
            else "one of the system's authorities"
        )
        cause = (
            f"the server's certificate was not accepted: it is not signed by {signer}, "
            "or it is out of date"
        )
    elif "is not in peer certificate" in text or "hostname verification" in text:
        cause = "the server's certificate is for another name"
    elif any(words in text for words in _CLOSED):
        if not uses_tls:
            guess = "it may require TLS, which this client is not using"
        elif certificate_file is None:
            guess = "it may require a client certificate, and none was given"
        else:
            guess = (
                f"it may have refused the certificate {certificate_file}, as out of "
                "date or not signed by an authority that it trusts"
            )
        cause = (
            f"the server closed the new connection; {guess}, "
            "or it may be full or stopping"
        )
    else:
        return message
    return f"{cause} ({message})"
