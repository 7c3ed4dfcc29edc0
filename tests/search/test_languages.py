import pytest

import textlode as tl

ENGLISH = "The committee has not yet decided what to do with the old house"


def indexed(*texts, **settings):
    index = tl.Index.create(**settings)
    index.add([{"id": str(number), "text": text} for number, text in enumerate(texts)])
    return index


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("Flüchtling", "Die Flüchtlinge sind angekommen"),
        ("fluchtling", "Die Flüchtlinge sind angekommen"),
        ("ordinateur", "J'ai acheté l'ordinateur"),
        ("acqua", "Il livello dell'acqua non è mai stato così alto"),
        ("Rechnung", "Die Stromrechnung ist da"),
        ("Strom", "Die Stromrechnung ist da"),
        ("+Rechnungen", "Die Stromrechnung ist da"),
        ("text:Rechnung", "Wir haben die Stromrechnungen nicht bezahlt"),
        ("Haus", "Sie liegt seit gestern im Krankenhaus"),
        ("Arbeit", "Der Arbeitsvertrag ist noch nicht unterschrieben"),
        ("Strom", "Der Gleichstrommotor läuft nicht mehr"),
        ("Stromrechnung", "Die Rechnung für den Strom ist da"),
        ("verzekering", "De zorgverzekering wordt volgend jaar weer duurder"),
        ("försäkring", "Vi har inte någon hemförsäkring och ingen olycksfallsförsäkring"),
        ("regning", "Vi har ikke fået nogen telefonregning endnu"),
        ("ירושלים", "אני גר בירושלים"),
        ("בירושלים", "ירושלים היא עיר עתיקה"),
        ("בית", "הילדים נשארו בבית"),
        ("مستشفي", "ذهبت إلى مستشفى كبير"),
        ("مصر", "أعيش بمصر منذ سنوات"),
        ("وزير", "قال الوزير إن الخطة جاهزة"),
        ("2024", "صدر التقرير في عام ٢٠٢٤"),
        ("٢٠٢٤", "The report came out in 2024"),
        ("computer", "Мы купили новые computers для школы"),
        ("istanbul", "Geçen yıl İstanbul'da yaşadık"),
    ],
)
def test_a_word_is_found_with_no_setting(query, text):
    assert indexed(ENGLISH, text).search(query).ids == ["1"]


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("Eis", "Der Preis ist zu hoch, und der Nachweis fehlt"),
        ("Eis", "Wir fahren mit der Eisenbahn"),
        ("Reis", "Der Strompreis ist im Landkreis zu hoch"),
        ("Ende", "Die Studierende ist nicht gekommen"),
        ("Art", "Das war ein Fehlstart, kein Start, und du fehlst uns"),
        ("Ende", "Der leitende Arzt wird uns leiten"),
        ("Wissen", "Das ist keine Wissenschaft für uns"),
        ("Rechnung", "Die Berechnung ist nicht richtig"),
        ('"Rechnung"', "Die Stromrechnung ist da"),
        ("Stromrechnung", "Die Rechnung ist noch nicht da"),
        ("house", "They are in the warehouse with the others"),
        ("שלום", "הוא לא אמר כלום"),
    ],
)
def test_other_words_are_not(query, text):
    assert indexed(text).count(query) == 0


def test_a_word_alone_ranks_above_its_compounds_and_both_are_marked():
    index = indexed("Die Stromrechnung ist da", "Die Rechnung ist da", "Der Brief ist da", language="german")
    assert index.search("Rechnung").ids == ["1", "0"]
    assert [line.match for line in index.concordance("Rechnung")] == ["Stromrechnung", "Rechnung"]
    assert index.search("da -Rechnung").ids == ["2"]


@pytest.mark.parametrize(("language", "words"), [("serbian", "medjutim međutim"), ("esperanto", "cxambro ĉambro")])
def test_a_plain_word_whose_stem_has_an_accent_is_found(language, words):
    for count in (1, 2):
        index = tl.Index.create(language=language)
        index.add(words.split()[:count])
        assert [index.count(word) for word in words.split()] == [count, count]


def test_an_endless_run_of_letters_is_no_compound():
    index = tl.Index.create(language="german")
    index.add([{"id": "word", "text": "Stromrechnung"}, {"id": "run", "text": "stromrechnung" * 50}])
    assert index.search("Rechnung").ids == ["word"]


def test_compounds_do_not_depend_on_segments_or_deleted_documents():
    texts = ["Die Eisbahn ist zu", "Die Bahn ist da", "Das Eis ist kalt"]
    index = tl.Index.create(language="german")
    for number, text in enumerate(texts):
        index.add([{"id": str(number), "text": text}])
    assert index.search("Eis").ids == indexed(*texts, language="german").search("Eis").ids == ["2", "0"]
    index.delete(["1"])
    assert index.search("Eis").ids == ["2"]


def test_a_query_that_gains_nothing_needs_no_tree(monkeypatch):
    index, parsed = indexed(ENGLISH, "Die Stromrechnung für den Winter ist da"), []
    parse = index.searcher.parse
    monkeypatch.setattr(index.searcher, "parse", lambda text, *rest, **more: parsed.append(text) or parse(text))
    assert [index.search(query).ids for query in ("old house", "Winter", "Strom")] == [["0"], ["1"], ["1"]]
    assert parsed == ["Strom"]


@pytest.mark.parametrize(
    ("language", "query", "worse", "better"),
    [
        ("vietnamese", "học sinh", "sinh vật học", "học sinh giỏi"),
        ("vietnamese", "mua bán", "bàn và mưa", "Bán và mua"),
        ("chinese", "北京的猫", "北京有狗", "北京有猫"),
        ("russian", "город Шерингам", "город Лондон", "город Шерингтон"),
        ("german", "Frist Stromrechnung", "Frist für Miete", "Frist für Rechnung"),
    ],
)
def test_hints_order_documents_and_find_none(language, query, worse, better):
    others = {"chinese": "猫", "russian": "Шерингтон", "german": "Rechnung", "vietnamese": "nhà"}
    index = indexed(worse, better, others[language], language=language)
    hits = index.search(query)
    assert hits.ids == ["1", "0"] and index.count(query) == 2
    assert hits[0].score > hits[1].score and hits[0].explain().score == pytest.approx(hits[0].score)


def test_hints_are_not_shown_as_matches():
    index = indexed("北京有猫", language="chinese")
    assert [line.match for line in index.concordance("北京的猫")] == ["北京"]


def test_a_sentence_prefers_documents_in_its_own_language():
    index = indexed("Lady Gaga sang at the start of it", "Lady Gaga hat zu Beginn des Spiels gesungen, wie immer")
    assert index.search("Wer ist eigentlich Lady Gaga?").ids == ["1", "0"]
    assert index.search("Who is this Lady Gaga?").ids == ["0", "1"]
