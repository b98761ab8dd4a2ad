"""Modules as people's files, and a scripted model that reads one.

The reader goes by how `module_text` writes, so that it needs to understand nothing: a line such as
`Scene 3: Cellar` starts a section, and a sentence such as `They can learn that …` is a clue.
"""

import io
import json
import re

from tabard_gm.story.modules import prompts
from tests.support.model import says

TRUTH = {
    "en": "The verger drowned the bell-ringer to hide the theft of the silver.",
    "zh": "教堂司事为了掩盖盗银之事，淹死了敲钟人。",
}
OPENING = "You come to the village at dusk."

_TEXTS = {
    "en": (
        "Background\n{truth}",
        "Scene {n}: Room {n}\nHere they meet Keeper{n}, who sweeps the floor of room {n}.\n"
        "They can learn that the mark on door {n} is fresh.\nThey may fight Rat{n} (hp 7, ac 12).\n"
        "They can take {gold} gp from under the boards of room {n}.",
        "Dust lies on shelf {m} of room {n}, and nobody has touched it for years.",
        "Ending: Justice\nIf the verger is caught, the village is at peace.\nThey can take 100 xp for that.",
    ),
    "zh": (
        "背景\n{truth}",
        "场景{n}：房间{n}\n他们在这里遇到看守{n}，他正在打扫第{n}个房间。\n他们可以得知第{n}扇门上的记号是新的。\n"
        "他们可能迎战巨鼠{n}（hp 7，护甲 2）。\n他们可以拿到{gold}美元，就在第{n}个房间的地板下面。",
        "第{n}个房间的第{m}层架子上积满了灰尘，多年来没有人碰过。",
        "结局：真相大白\n如果司事落网，村子就恢复了平静。\n作为奖励，他们可以拿到1d6理智，然后回家。",
    ),
}
_STARTS = {
    "truth": r"^(Background|背景)",
    "scene": r"^(?:Scene \d+: |场景\d+：)(Room \d+|房间\d+)",
    "ending": r"^(?:Ending: |结局：)(\w+)",
}
_THINGS = {
    "people": r"(?:meet |遇到)(?P<name>\w+)[,，] ?(?P<about>[^.。]+)",
    "clues": r"(?:learn that |可以得知)(?P<about>(?P<name>[^.。]{1,20})[^.。]*)",
    "monsters": r"(?:fight |迎战)(?P<name>\w+) ?[(（](?P<numbers>.*?)[)）]",
    "treasure": r"(?:can take |可以拿到)(?P<name>\d+ \w+|[^，]+(?=，))",
}


def module_text(scenes=3, characters=0, lang="en"):
    """A module with no markup, padded to about so many characters. Room N holds 10 N in money."""
    background, scene, dust, ending = _TEXTS[lang]
    shelves = characters // scenes // len(dust)
    rooms = (
        "\n".join([scene.format(n=n, gold=10 * n), *(dust.format(n=n, m=m) for m in range(shelves))])
        for n in range(1, scenes + 1)
    )
    return "\n\n".join([background.format(truth=TRUTH[lang]), *rooms, ending])


def is_reading(request):
    return request["messages"][0]["content"] == prompts.READ


def paragraphs_in(request):
    """The text of a request to read, by each paragraph's number."""
    rows = map(json.loads, request["messages"][1]["content"].split("\n")[:-1])
    return {row["n"]: row["text"] for row in rows if "n" in row}


def notes_on(request):
    """What a model that makes no mistakes would answer for a chunk of `module_text`."""
    notes = {field: [] for field in ("sections", *_THINGS)}
    for n, text in paragraphs_in(request).items():
        for kind, pattern in _STARTS.items():
            if found := re.search(pattern, text.removeprefix("# ")):
                about = text[found.end() :].strip()
                notes["sections"].append({"start": n, "kind": kind, "name": found[1], "about": about})
        for field, pattern in _THINGS.items():
            notes[field] += [{"at": n, **found.groupdict()} for found in re.finditer(pattern, text)]
    return notes


def reader(otherwise=None, opening=OPENING):
    """For `ScriptedModel.otherwise`: reads a module and writes its opening, and passes other requests on."""

    def answer(request):
        if is_reading(request):
            return says(json.dumps(notes_on(request), ensure_ascii=False))
        if request["messages"][0]["content"] == prompts.OPEN:
            return says(opening)
        return otherwise(request)

    return answer


def saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


def as_docx(text):
    import docx

    document = docx.Document()
    for line in text.split("\n"):
        document.add_paragraph(line)
    return saved(document)


def as_pdf(text, lines_a_page=50, **encryption):
    """A PDF whose text is in a font of two-byte codes, as Word saves Chinese. `encryption` is pypdf's."""
    from pypdf import PdfWriter
    from pypdf.generic import ArrayObject, DecodedStreamObject, DictionaryObject, NameObject

    def names(**fields):
        return DictionaryObject(
            {NameObject(f"/{k}"): NameObject(f"/{v}") if isinstance(v, str) else v for k, v in fields.items()}
        )

    glyphs = names(Type="Font", Subtype="CIDFontType0", BaseFont="STSong-Light")
    font = names(Type="Font", Subtype="Type0", BaseFont="STSong-Light", Encoding="UniGB-UTF16-H")
    font[NameObject("/DescendantFonts")] = ArrayObject([glyphs])
    writer, rows = PdfWriter(), text.split("\n")
    for start in range(0, len(rows), lines_a_page):
        page, content = writer.add_blank_page(600, 800), DecodedStreamObject()
        shown = (f"<{row.encode('utf-16-be').hex()}> Tj T*" for row in rows[start : start + lines_a_page])
        content.set_data(f"BT /F1 10 Tf 14 TL 40 760 Td {' '.join(shown)} ET".encode())
        page[NameObject("/Resources")] = names(Font=names(F1=font))
        page.replace_contents(content)
    if encryption:
        writer.encrypt(**encryption)
    writer.write(file := io.BytesIO())
    return file.getvalue()
