"""Keeping passwords, tokens and values from the environment out of what is stored or printed."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote

MASK = "***"
_SECRET_WORD = r"(?:password|passwd|pwd|secret|token|api[-_]?key|access[-_]?key)"
# In each, the first group leads up to the secret, and the second is the secret.
_PARAMETER = re.compile(
    r"(?i)([?&][\w.-]{0,40}(?:pass|pwd|secret|token|key)[\w.-]{0,40}=)(?!\$?\{)([^&;\s'\"]+)"
)
_SECRETS = (
    # A password may hold spaces and @. A number that ends the host is a port.
    re.compile(
        r"(://[^\s/@:\[]{0,200}:)(?!\d+(?:[/\s'\"),]|$))([^\n@]{1,500}(?:@[^\s@]{0,200})*)(?=@)"
    ),
    re.compile(r"(https?://)([^\s/@:]{1,500})(?=@)"),
    _PARAMETER,
    re.compile(
        rf"(?i)({_SECRET_WORD}=|(?<![\w-])--?[\w-]{{0,40}}{_SECRET_WORD} +)"
        r"(?!\$?\{|-|[\d.]{1,4}(?!\S))('[^'\n]*'|\"[^\"\n]*\"|[^\s&;'\"]+)"
    ),
)
_USER_INFO = re.compile(r"(?s)^((?:[\w+.-]+://)?+)([^/:]*:.*|[^/]*)@")


def without_credentials(uri: str) -> str:
    """One URI or address, less its user and password, and with secret parameters masked."""
    bare = _USER_INFO.sub(r"\1", _PARAMETER.sub(rf"\1{MASK}", uri))
    return bare if bare.startswith("sqlite:") else redacted(bare)


def secrets_of_uri(uri: str) -> dict[str, str]:
    """Its password and each part of it, since a library that misreads a URI quotes only a part."""
    match = _USER_INFO.match(uri)
    password = match[2].split(":", 1)[-1] if match else ""
    parts = [password, unquote(password), *re.split(r"[\s@/:?#]", password)]
    return dict.fromkeys([part for part in parts if len(part) > 2], MASK) | secrets_in(uri)


def secrets_in(text: str) -> dict[str, str]:
    """The passwords and tokens in a text, each with the mask that stands for it."""
    found = [match[2].strip("'\"") for pattern in _SECRETS for match in pattern.finditer(text)]
    return {form: MASK for secret in found for form in (secret, unquote(secret)) if form}


def redacted(text: str, known: Mapping[str, str] | None = None) -> str:
    """The text with what looks like a secret masked, and each `known` one replaced."""
    if known:
        longest_first = "|".join(map(re.escape, sorted(known, key=len, reverse=True)))
        text = re.sub(rf"(?<!\w)(?:{longest_first})(?!\w)", lambda match: known[match[0]], text)
    for pattern in _SECRETS:
        text = pattern.sub(rf"\1{MASK}", text)
    return text


def with_texts_redacted(value: Any, known: Mapping[str, str] | None = None) -> Any:
    """A value with the secrets in its texts masked, however deep they lie."""
    if isinstance(value, dict):
        return {key: with_texts_redacted(inner, known) for key, inner in value.items()}
    if type(value) in (list, tuple):
        return type(value)(with_texts_redacted(inner, known) for inner in value)
    return redacted(value, known) if isinstance(value, str) else value


def has_mask(value: Any) -> bool:
    """Whether a value has been through `with_texts_redacted`, and lost a secret there."""
    if isinstance(value, dict | list | tuple):
        return any(map(has_mask, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and MASK in secrets_in(value)
