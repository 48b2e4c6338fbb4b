"""Item stores: fitted models that a STORE statement keeps for PROC PLM."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from procreg.context import Context
from procreg.data.json_members import JsonMemberType
from procreg.errors import MissingInputError, Resource, SasError
from procreg.syntax.datasets import DatasetRef, read_dataset
from procreg.syntax.items import Cursor
from procreg.syntax.kinds import TEXT
from procreg.syntax.options import Option, OptionTable
from procreg.syntax.source import Fragment
from procreg.syntax.statements import Statement, StatementSpec

if TYPE_CHECKING:
    from procreg.procs.model.store import ModelStore


def _to_json(store: "ModelStore") -> str:
    from procreg.procs.model.store_format import store_to_json

    return store_to_json(store)


def _from_json(text: bytes, source: str) -> "ModelStore":
    from procreg.procs.model.store_format import store_from_json

    return store_from_json(text, source)


ITEM_STORE = JsonMemberType("ITEMSTOR", ".model.json", _to_json, _from_json)


def _parse_name(fragment: Fragment) -> DatasetRef:
    cursor = Cursor(fragment)
    if cursor.sees_assignment():
        cursor.expect("out")
        cursor.expect("=")
    ref = read_dataset(cursor)
    cursor.finish()
    return ref


STORE = StatementSpec("store", _parse_name, OptionTable(Option("label", TEXT, "")))


def save_store(statement: Statement[DatasetRef], store: "ModelStore", context: Context) -> None:
    """Carry out a STORE statement. Outside WORK it writes a file, which a later run can restore."""
    ref = statement.body
    store = replace(store, name=str(ref), label=statement.options["label"])
    note = f"The {store.procedure} procedure generated the model item store {ref}."
    places = _places(ref, context, writing=True)
    if (
        places
        and not context.settings.replace
        and context.paths.without_search(places[0], ref.position)
    ):
        context.log.warning(f"The item store {ref} was not replaced because of NOREPLACE option.")
        context.mark_current(ref)
        return
    path: Path | None
    if ref.path:
        path = context.paths.to_write(places[0], ref.position)
        ITEM_STORE.write(store, path)
    else:
        path = context.libraries.json_members.save(ITEM_STORE, ref.library, ref.member, store)
    context.mark_current(ref)
    context.log.note(f"{note} It was written to {path}." if path else note)


def load_store(ref: DatasetRef, context: Context) -> "ModelStore":
    context.require_current(ref)
    places = _places(ref, context, writing=False)
    members = context.libraries.json_members
    if not places and (store := members.load(ITEM_STORE, ref.library, ref.member)):
        return replace(store, name=str(ref))
    for place in places:
        with suppress(MissingInputError):
            path = context.paths.to_read(place, ref.position)
            return replace(ITEM_STORE.read(path), name=str(ref))
    message = f"The item store {ref} does not exist. A STORE statement makes one."
    if places:
        message += f" There is no file {places[0]}, and SAS's own store files cannot be read."
    raise SasError(message, ref.position, absent=Resource("data set", str(ref)))


def store_exists(ref: DatasetRef, context: Context) -> bool:
    libraries = context.libraries
    if not libraries.is_assigned(ref.library):
        return False
    return ref.member in libraries.json_members.names(ITEM_STORE, ref.library)


def _places(ref: DatasetRef, context: Context, writing: bool) -> list[str]:
    if ref.path:
        return [ref.path if ref.path.lower().endswith(".json") else ref.path + ITEM_STORE.suffix]
    try:
        return context.libraries.json_members.places(ITEM_STORE, ref.library, ref.member, writing)
    except SasError as error:
        raise error.at(ref.position) from None
