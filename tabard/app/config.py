"""Finds the settings: `.env` in the working folder, overridden by the environment."""

import io
import logging
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from dotenv.parser import parse_stream

from tabard.settings import SettingError, Settings
from tabard.text import decode, nearest

log = logging.getLogger(__name__)

ENV_FILE = Path(".env")

_MAX_FILE_BYTES = 1 << 20
_ALIASES = {"ONEBOT_V11_ACCESS_TOKEN": "ONEBOT_ACCESS_TOKEN"}
_ESCAPE_IN_PATH = re.compile("[\a\b\f\n\r\t\v]")


def load_settings(env_file: Path = ENV_FILE) -> Settings:
    """Return the settings, and log those that are ignored. Raise `SettingError` for a wrong one."""
    for warning in ignored_settings(env_file):
        log.warning("%s", warning)
    return settings_from(read_variables(env_file))


def read_variables(env_file: Path = ENV_FILE) -> dict[str, str]:
    """Return the variables of the file and the environment that are not empty, by name."""
    return _not_empty(_read_file(env_file)) | environment_variables()


def environment_variables() -> dict[str, str]:
    """Return the environment's variables that are not empty, by name. They override the file's."""
    return _not_empty(os.environ)


def setting_named(key: str) -> str:
    """Return the name of the setting that a key in the file stands for."""
    return _ALIASES.get(key.upper(), key.upper())


def ignored_settings(env_file: Path = ENV_FILE) -> Iterator[str]:
    """Yield a warning for each file or variable that was meant to set something and does not."""
    if os.path.lexists(env_file) and os.path.lexists(twin := _as_notepad_names_it(env_file)):
        yield f"{twin} is ignored, since there is also {env_file}. Keep your settings in one of them."
    in_file = _read_file(env_file)
    for name in sorted(read_variables(env_file).keys() - Settings.names().keys()):
        is_ours = name.startswith("TABARD_")
        likely = nearest(name, Settings.names(), cutoff=0.85) if is_ours or name in in_file else None
        if is_ours or likely:
            yield f"{name} is not a setting and is ignored." + (f" Did you mean {likely}?" if likely else "")


def settings_from(variables: Mapping[str, str]) -> Settings:
    """Return the settings that some variables give. Raise `SettingError` for a wrong one."""
    if _ESCAPE_IN_PATH.search(variables.get("TABARD_DATA", "")):
        raise SettingError("TABARD_DATA must not be in double quotes, where a backslash starts an escape.")
    return Settings.read(variables)


def file_in_use(env_file: Path = ENV_FILE) -> Path:
    """Return the path of `.env`, or of `.env.txt` if there is only that."""
    twin = _as_notepad_names_it(env_file)
    return twin if os.path.lexists(twin) and not os.path.lexists(env_file) else env_file


def _as_notepad_names_it(env_file: Path) -> Path:
    """Return the path with `.txt`, which Notepad adds to a new file's name and Explorer hides."""
    return env_file.with_name(f"{env_file.name}.txt")


def file_text(env_file: Path = ENV_FILE) -> str:
    """Return the text of the file, which is empty if there is none. Raise `SettingError` if it is unfit."""
    path = file_in_use(env_file)
    try:
        if path.stat().st_size > _MAX_FILE_BYTES:
            raise SettingError(f"{path} is larger than 1 MB, so it can't be a settings file.")
        return decode(path.read_bytes())
    except FileNotFoundError:
        return ""
    except UnicodeDecodeError:
        raise SettingError(f"{path} is no text in UTF-8, UTF-16 or GBK. Save it as UTF-8.") from None
    except OSError as error:
        raise SettingError(f"{path} can't be read: {error.strerror}.") from None


def _not_empty(variables: Mapping[str, str]) -> dict[str, str]:
    return {_ALIASES.get(name, name): text for name, text in variables.items() if text.strip()}


def _read_file(env_file: Path) -> dict[str, str]:
    path, variables = file_in_use(env_file), {}
    for line in parse_stream(io.StringIO(file_text(env_file), newline=None)):
        if line.error or (line.key and line.value is None):
            source = line.original.string
            number = line.original.line + source[: len(source) - len(source.lstrip())].count("\n")
            name = re.match(r"\s*([A-Z_0-9]*)", source)
            hint = f" ({name[1]})" if name and name[1] else ""
            raise SettingError(f"Line {number} of {path}{hint} must look like NAME=value.")
        if line.key:
            variables[line.key.upper()] = line.value or ""
    return variables
