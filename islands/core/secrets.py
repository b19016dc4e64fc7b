import re

_USER_INFO = re.compile(r"(?<=://)(?:[^\s/@:]*:\S*|[^\s/]*)@")
_SECRET_PARAMETER = re.compile(r"(?i)([?&;][\w.-]*(?:pass|pwd|secret|token|key)[\w.-]*=)[^&;\s]*")


def without_credentials(text: str) -> str:
    """The text with the user, password and secret parameters of each URI in it left out."""
    return _SECRET_PARAMETER.sub(r"\1***", _USER_INFO.sub("", text))
