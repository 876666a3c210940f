"""Repairs UTF-8 that some Windows builds of Cursor pass through the ANSI code page, such as "cafÃ©"."""

# Windows keeps the five bytes that its code page 1252 leaves undefined, and Python's codec refuses them.
_AS_LATIN_1 = {
    ord(char): byte for byte in range(0x80, 0xA0) for char in bytes([byte]).decode("cp1252", "ignore")
}


def repaired(text: str) -> str:
    """The text as it was written. Text that is not garbled is returned as it is."""
    if text.isascii():
        return text
    for garbled, code_page in ((text, "mbcs"), (text.translate(_AS_LATIN_1), "latin-1")):
        try:
            data = garbled.encode(code_page)
            original = data.decode()
        except (UnicodeError, LookupError):  # mbcs, this machine's code page, exists only on Windows
            continue
        if not _is_chance(original, double_byte=len(data) > len(text)):
            return original
    return text


def _is_chance(decoded: str, double_byte: bool) -> bool:
    """Sound text is sometimes valid UTF-8 too, and then decodes to letters that nobody types: "É…" to "Ʌ"."""
    if double_byte:  # on a Chinese, Japanese or Korean system
        return any("\x80" <= char < "\u0800" for char in decoded)
    return any(
        "\u0220" <= char < "\u0386" or "\u0700" <= char < "\u0800" for char in decoded.replace("ə", "")
    )
