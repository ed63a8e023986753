"""The contents of a file: itself, or the members of a zip or tar archive. Nothing is unpacked to disk."""

import re
import tarfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePath, PurePosixPath
from typing import Any

from csg._types import PathLike
from csg.files.streams import Meter, Source, content_suffix, foreign_format, is_compressed, reporting_damage

_PACKED_SUFFIXES = (".zip", ".tar", ".tgz", ".parquet")
TABLE_SUFFIXES = (".csv", ".jsonl", ".ndjson", ".parquet")
_BESIDE_TABLES = re.compile(r"(?i)(readme|licen[cs]e)(\.\w+)?|dataset_infos?\.json|_[^.]*")
_PAPERWORK = re.compile(r"(?i)(readme|licen[cs]e|copying|notice)\b.*|.*\.(md|json|pdf|html)")


def is_hidden(name: str) -> bool:
    """Whether a file or folder of this name is the system's, rather than the user's."""
    return (name.startswith(".") and name != "..") or name.lower() in ("__macosx", "thumbs.db", "desktop.ini")


def without_paperwork(names: list[str]) -> list[str]:
    """Tables are published beside a README and their writer's bookkeeping, which are then no part of the text."""
    if not any(content_suffix(name) in TABLE_SUFFIXES for name in names):
        return names
    return [name for name in names if not _BESIDE_TABLES.fullmatch(PurePath(name).name)]


def _is_zip(source: Source) -> bool:
    return source.start.startswith((b"PK\3\4", b"PK\5\6"))


def _is_tar(source: Source) -> bool:
    return source.start[257:].startswith((b"ustar\0", b"ustar  \0")) or (
        source.suffix in (".tar", ".tgz") and b"\0" in source.start
    )


def is_archive(source: Source) -> bool:
    return _is_zip(source) or _is_tar(source)


def contents(stream: Any, name: str) -> Iterator[Source]:
    """What an open binary file holds. Each source can be read until the next is asked for."""
    packed = Source(stream, name, content_suffix(name))
    source = packed.decompressed()
    if not is_archive(source):
        yield _checked(source, source is packed and (is_compressed(name) or source.suffix in _PACKED_SUFFIXES))
        return
    members = _zip_members(source) if _is_zip(source) else _tar_members(source, packed)
    for member_name, member, meter in members:
        inner = Source(member, f"{name}: {member_name}", content_suffix(member_name), meter).decompressed()
        if is_archive(inner):
            raise ValueError(f"{inner.label} is an archive inside an archive; unpack the outer one")
        yield _checked(inner, False)


def _checked(source: Source, is_misnamed: bool) -> Source:
    """A download that failed leaves something else under the file's name."""
    if (is_misnamed or source.start.startswith(b"version https:")) and (what := foreign_format(source.start)):
        raise ValueError(f"{source.label} is {what}")
    return source


def _is_shown(name: str) -> bool:
    return not any(map(is_hidden, PurePosixPath(name.replace("\\", "/")).parts))


def _zip_members(source: Source) -> Iterator[tuple[str, Any, Meter]]:
    """In order of name, as a folder's are."""
    if not source.is_seekable_file:
        raise ValueError(f"{source.label}: a zip archive cannot be read from a pipe or another archive; give its path")
    size = source.stream.seek(0, 2)
    meter = Meter(source.label, lambda: size)
    with reporting_damage(source.label), zipfile.ZipFile(source.stream) as archive:
        if "[Content_Types].xml" in archive.namelist() or "mimetype" in archive.namelist():
            raise ValueError(f"{source.label} is a spreadsheet, document or book; save it as CSV or as plain text")
        members = [member for member in archive.infolist() if not member.is_dir() and _is_shown(member.filename)]
        wanted = set(without_paperwork([member.filename for member in members]))
        members = [member for member in members if member.filename in wanted]
        meter.check(sum(member.file_size for member in members))
        for member in sorted(members, key=lambda member: member.filename.split("/")):
            try:
                opened = archive.open(member.filename if member.flag_bits & 1 else member)
            except RuntimeError as error:  # a password, or a method such as Deflate64
                raise ValueError(f"{source.label}: {error}; unpack it first") from None
            with opened:
                yield member.filename, opened, meter


class _StrictHeader(tarfile.TarInfo):
    """The library takes a damaged or missing header for the archive's end."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Any:
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if type(error).__name__ == "EOFHeaderError":
                raise
            raise tarfile.ReadError(str(error)) from None


def _tar_members(source: Source, packed: Source) -> Iterator[tuple[str, Any, Meter]]:
    """In the order stored. Links are left out, since a stream cannot go back to what they name."""
    meter = Meter(source.label, lambda: packed.n_read)
    with (
        reporting_damage(source.label),
        tarfile.open(fileobj=source, mode="r|", bufsize=2**16, tarinfo=_StrictHeader) as archive,
    ):
        while member := archive.next():
            vars(archive)["members"].clear()  # or it keeps every header
            if member.isfile() and _is_shown(member.name):
                yield member.name, archive.extractfile(member), meter
    while source.read(2**20):  # the compressor's checksum comes last
        pass


@contextmanager
def open_one(path: PathLike, member: str | None = None) -> Iterator[Source]:
    """A file, or the one member of an archive that is no README or licence, or the `member` named."""
    name = str(path)
    with open(path, "rb") as stream:
        names = []
        for source in contents(stream, name):
            if source.label == name:
                if member is not None:
                    raise ValueError(f"{path} is no zip or tar archive, so it has no member {member!r}")
                yield source
                return
            names.append(source.label.removeprefix(f"{name}: "))
        if member is None:
            chosen = [each for each in names if not _PAPERWORK.fullmatch(PurePath(each).name)]
        else:
            chosen = [member] if member in names else [each for each in names if PurePath(each).name == member]
        if len(chosen) != 1:
            listing = ", ".join(map(repr, names[:20])) or "no files"
            raise ValueError(f"{path} holds {listing}; unpack one, or for vectors name one with member= (--member)")
        stream.seek(0)
        for source in contents(stream, name):
            if source.label == f"{name}: {chosen[0]}":
                yield source
                return
