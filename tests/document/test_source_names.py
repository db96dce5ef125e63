from workbench.document import source_names
from workbench.document.source import Source


def test_a_repeated_name_gets_the_number_of_its_own_source(monkeypatch):
    sources = [Source(id=n, name="", colour=n, stem_name=f"source-{n}") for n in (1, 2, 3)]
    monkeypatch.setattr(source_names, "_descriptions", lambda source, *_: source.id)

    def names(*labels):
        monkeypatch.setattr(source_names, "_from_labels", lambda n: labels[n - 1])
        return [each.name for each in source_names.named_sources(None, (), sources, None)]

    assert names("Notes", "Noise", "Notes") == ["Notes", "Noise", "Notes 3"]
    assert names("Notes", "Notes", "Notes") == ["Notes", "Notes 2", "Notes 3"]
