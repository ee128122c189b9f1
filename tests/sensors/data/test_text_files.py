import pytest
from hippocam.sensors.data import text_files
from hippocam.sensors.data.text_files import read_text
from hippocam.sensors.errors import HippocamError

TEXTS = ["é", "café\n", "It’s Zoë’s – “naïve”, 5 €\nGröße\n", "À côté, l'été a été âpre…", "ação não coração",  # noqa: RUF001
         "# x (µm), 20°\n1,5;2;-3e-5\n", "5€", "<<<>>>{}{}[]||~~ é ^^^"]  # fmt: skip


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be"), ("", "cp1252")],
)
def test_text_is_the_same_however_it_was_saved(tmp_path, mark, encoding, ending):
    for text in TEXTS + ["Привет, Ада", "♪", "½ in 😀", "한국", "部屋に入る", ""] * (encoding != "cp1252"):
        (tmp_path / "text").write_bytes((mark + text.replace("\n", ending)).encode(encoding))
        assert read_text(tmp_path / "text") == text


@pytest.mark.parametrize(
    "data", ["Ада входит в комнату.".encode("cp1251"), "エイダが部屋に入る。".encode("shift_jis"), bytes(range(256))]
)
def test_text_in_another_encoding_is_refused_and_not_garbled(tmp_path, data):
    (tmp_path / "text").write_bytes(data)
    with pytest.raises(HippocamError, match="save it as UTF-8"):
        read_text(tmp_path / "text")


def test_the_lines_of_excel_for_the_mac_are_lines(tmp_path):
    (tmp_path / "text").write_bytes("café\rtable\r".encode("mac-roman"))
    assert read_text(tmp_path / "text") == "café\ntable\n"


def test_a_file_past_the_limit_is_refused(tmp_path):
    with (tmp_path / "text").open("wb") as file:
        file.truncate(text_files.LARGEST_MB * 2**20 + 1)
    with pytest.raises(HippocamError, match="may have 200 MB"):
        read_text(tmp_path / "text")
