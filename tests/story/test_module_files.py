"""A module's file gives its text, or a refusal that says what to do."""

import io
import zipfile

import pytest

from tabard.actions import Refusal
from tabard_gm.model.tokens import tokens_in
from tabard_gm.story.modules import files
from tabard_gm.story.modules.chunks import MAX_CHUNK_TOKENS, chunks_of
from tabard_gm.story.modules.evidence import as_awarded, bears_out
from tabard_gm.story.modules.files import text_in
from tabard_gm.story.scenario import scenario_in
from tests.support.modules import as_docx, as_pdf, module_text, saved

TEXT = module_text(2, lang="zh") + "\n" + module_text(2)
COMPOUND = bytes.fromhex("d0cf11e0a1b11ae1") + bytes(504)
TEXT_BOX = """\
<w:r xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"
     xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"><mc:AlternateContent>
<mc:Choice><w:txbxContent><w:p><w:ins><w:r><w:t>Boxed.</w:t></w:r></w:ins></w:p></w:txbxContent></mc:Choice>
<mc:Fallback><w:txbxContent><w:p><w:r><w:t>Boxed.</w:t></w:r></w:p></w:txbxContent></mc:Fallback>
</mc:AlternateContent></w:r>"""


def zipped(name, content):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(name, content)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("a.TXT", lambda text: text.replace("\n", "\r\n").encode("gbk")),
        ("renamed.doc", as_docx),
        ("a.pdf", lambda text: as_pdf(text, 9, user_password="", owner_password="x", algorithm="AES-128")),
    ],
)
def test_a_module_is_the_same_however_it_was_saved(name, save):
    scenario = scenario_in(name, text_in(name, save(TEXT)))
    assert scenario.unread.split() == TEXT.split() and scenario.digest == scenario_in("b.md", TEXT).digest


def test_a_word_files_headings_tables_and_boxes_come_in_order():
    import docx

    document = docx.Document()
    document.add_heading("Crypt", 2)
    cells = document.add_table(1, 3).rows[0].cells
    cells[0].merge(cells[1]).text, cells[2].text = "Ghoul", "hp 22"
    document.add_paragraph("After.")._p.append(docx.oxml.parse_xml(TEXT_BOX))
    assert text_in("a.docx", saved(document)) == "# Crypt\nGhoul | hp 22\nAfter.\nBoxed."


@pytest.mark.parametrize(
    ("name", "make", "advice"),
    [
        ("a.pdf", lambda: as_pdf("Scanned with SomeScanner 1\n" * 4, 1), "OCR"),
        ("a.pdf", lambda: as_pdf(TEXT, user_password="x"), "password"),
        ("a.pdf", lambda: as_pdf(TEXT)[:300], "damaged"),
        ("a.docx", lambda: COMPOUND + "EncryptedPackage".encode("utf-16-le"), "password"),
        ("a.docx", lambda: COMPOUND, "renaming it is not enough"),
        ("a.txt", lambda: COMPOUND, "save it as .docx"),
        ("a.doc", lambda: b"{\\rtf1 verger}", "save it as .docx"),
        ("a.docx", lambda: zipped("word/document.xml", bytes(61_000_000)), "time or memory"),
        ("a.xlsx", lambda: zipped("xl/workbook.xml", "verger"), "not a .docx"),
        ("a.png", lambda: b"\x89PNG", "not a .docx"),
        ("a.docx", lambda: b"The verger did it.", "damaged"),
        ("a.txt", lambda: bytes(range(9)) * 9, "UTF-8"),
        ("a.txt", lambda: b"verger " * 72_000, "500,000 characters"),
        ("a.pdf", lambda: bytes(20_000_001), "20 MB"),
        ("a.pdf", lambda: b"", "no story"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_with_what_to_do(name, make, advice):
    with pytest.raises(Refusal, match=advice) as refused:
        scenario_in(name, text_in(name, make()))
    assert name in str(refused.value) and "verger" not in str(refused.value)


def test_a_slow_file_is_stopped(monkeypatch):
    monkeypatch.setattr(files, "MAX_SECONDS", 0.01)
    with pytest.raises(Refusal, match="time or memory"):
        text_in("a.pdf", as_pdf(TEXT))


@pytest.mark.parametrize(
    ("name", "text", "title", "is_marked"),
    [
        ("x.txt", "# Belfry\n## Opening\nRain.", "Belfry", True),
        ("x.txt", "# The verger did it\nHe did.", "x", False),
        ("x.txt", "Opening\n-----\nThe verger waits.", "x", False),
        ("x.docx", "# The verger did it\n# Opening\nHe waits.", "x", False),
        ("x.en.md", "## Hall\nDust.", "x", False),
        ("x.md", "# Belfry\n## Opening\nRain.\n## NPC: Odo\n" + "Dust. " * 9000, "Belfry", False),
    ],
    ids=range(6),
)
def test_only_a_file_written_for_tabard_is_taken_as_markup(name, text, title, is_marked):
    scenario = scenario_in(name, text)
    assert (scenario.title, not scenario.unread, bool(scenario.opening)) == (title, is_marked, is_marked)


@pytest.mark.parametrize(
    "text", [module_text(9, 60_000), "字" * 20_000, "a\n" * 20_000, '"\\' * 20_000], ids=range(4)
)
def test_chunks_fit_a_request_and_lose_nothing(text):
    chunks = chunks_of(text)
    assert "".join(each for chunk in chunks for each in chunk.paragraphs) == text
    assert all(tokens_in(chunk.numbered) < 1.1 * MAX_CHUNK_TOKENS for chunk in chunks)


@pytest.mark.parametrize(
    ("text", "goods", "awarded"),
    [
        ("She offers two hundred and fifty gold pieces.", "250 gp", "250 gp"),
        ("It holds 1,200 gp.", "1,200 gold pieces", "1200 gp"),
        ("箱子里有三十枚金币。", "30金币", "30 gp"),
        ("He pays $50.", "50 dollars", "$50"),
        ("每人回复 1D6 点理智。", "1d6 san", "1d6 san"),
        ("There are two potions of\nhealing.", "2 healing potions", "2 healing potions"),
        ("桌上有一瓶治疗药水。", "治疗药水", "治疗药水"),
        ("It holds 130 gp.", "30 gp", None),
        ("It holds 30 sp, and room 30 has gold.", "30 gp", None),
        ("It holds 2d6 gp.", "6 gp", None),
        ("Seeing it costs 0/1d6 SAN, which they never regain.", "1d6 san", None),
        ("A sword hangs here.", "vorpal sword", None),
        ("A torch hangs here.", "50 torches", None),
    ],
)
def test_treasure_is_kept_only_if_the_text_has_it(text, goods, awarded):
    assert (as_awarded(goods) if bears_out(text, goods) else None) == awarded
