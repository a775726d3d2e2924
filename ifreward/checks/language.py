"""The language of a text, by py3langid: offline, and the same answer every time."""


def is_in_language(text: str, code: str) -> bool:
    import py3langid

    return bool(py3langid.classify(text.lower())[0] == code)
