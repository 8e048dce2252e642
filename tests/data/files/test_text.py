import pytest

from tallybayes.errors import DataError

WESTERN = "name,city\nJosé,São Paulo\nRenée,Köln\n"
RUSSIAN = "имя,город\nИван,Москва\nОльга,Казань\n"


def cells(text):
    return [tuple(line.split(",")) for line in text.splitlines()]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *[(WESTERN, name) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252")],
        ("heat(°C),wind\n1,2\n", "latin-1"),
        ("item,price\ncafé,£5\n", "cp1252"),
        ("item,price\ncafé,£5\n", "utf-8"),
        ("label,text\nspam,£££ ±½ 😀 €3\n", "utf-8"),
        ("area m²,µg/m³\n1,2\n", "cp1252"),
        (RUSSIAN, "cp1251"),
        ("imię,miasto\nPaweł,Łódź\nMałgorzata,Gdańsk\n", "cp1250"),
        ("jméno,město\nJiří,Plzeň\nTomáš,České Budějovice\n", "cp1250"),
        ("όνομα,πόλη\nΓιώργος,Αθήνα\nΜαρία,Θεσσαλονίκη\n", "cp1253"),
        ("ad,şehir\nAyşe,İstanbul\nÇağrı,Eskişehir\nGülşah,Diyarbakır\nBarış,Muğla\n", "cp1254"),
        ("vardas,miestas\nŽydrūnas,Šiauliai\nEglė,Panevėžys\n", "cp1257"),
        ("名前,都市\n田中,東京\n鈴木,大阪です\n", "shift-jis"),
        ("姓名,城市\n张伟,北京\n王芳,上海\n", "gbk"),
    ],
)
def test_encodings_are_recognised(table, text, encoding):
    assert table(text.encode(encoding)) == cells(text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_is_dropped_even_when_the_encoding_is_given(table, encoding):
    content = ("\ufeff" + RUSSIAN).encode(encoding)
    assert table(content) == table(content, encoding=encoding) == cells(RUSSIAN)


def test_a_given_encoding_is_obeyed(table):
    assert table("city\nŁódź\n".encode("cp1250"), encoding="cp1250") == [("city",), ("Łódź",)]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late(table, small_chunks, encoding):
    text = "n,city\n" + "1,Bonn\n" * 100 + "2,Köln\n"
    assert table(text.encode(encoding)) == cells(text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gbk"])
def test_characters_survive_the_ends_of_blocks(table, monkeypatch, encoding):
    monkeypatch.setattr("tallybayes.data.files.limits.CHUNK_BYTES", 1001)
    text = "姓名,城市\n" + "张伟,北京\n王芳,上海市\n" * 3000
    assert table(text.encode(encoding)) == cells(text)


def test_a_change_of_encoding_is_refused_by_line(table):
    content = ("n,city\n" + "1,Köln\n" * 9000).encode() + "2,Köln\n".encode("cp1252")
    with pytest.raises(DataError, match=r"line 9002 of .* not valid utf-8 .*--encoding"):
        table(content)


def test_a_nul_within_text_is_kept(table):
    assert table("a,b\n1,x\0y\n")[1] == ("1", "x\0y")
