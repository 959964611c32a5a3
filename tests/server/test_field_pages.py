from spanloop.fields import measuring
from spanloop.fields.answering import FILE, Answerer, Calibrated
from spanloop.fields.cases import stored_cases
from spanloop.store import fields, labels, models
from tests.fields.receipts import receipts
from tests.projects import ask, make_project

HOSTILE = "<script>alert(1)</script>"


def test_an_admin_sets_fields_up(site, visitor):
    project = make_project(site, [*receipts(5), {"text": "a", "fields": {"shop": HOSTILE}}])
    admin, url = visitor("admin"), f"/projects/{project.name}/fields"
    page = admin.get(url).text
    assert "1 value not found" in page
    assert HOSTILE not in page
    admin.post(url, name="PER", many="true")
    admin.post(url + "/remove", name="date")
    admin.post(url + "/settings", percent="98", decimal_comma="true")
    declared = ask(site, fields.load, project.id)
    assert (list(declared), declared["PER"].many) == (["PER", "shop", "total", "warranty"], True)
    assert ask(site, fields.settings, project.id) == (0.98, False, True, False)
    assert admin.post(url + "/settings", percent="100").status_code == 400
    assert "once a model has been trained" in admin.get(url + "/report").text


def test_the_report_shows_what_was_recorded(site, visitor):
    records = [
        {"text": f"a{day}", "fields": {"shop": HOSTILE}, "meta": {"from": HOSTILE}} for day in range(3)
    ]
    project = make_project(site, records, labels=(), held_out=True)
    with site.database.write() as connection:
        label_set, declared = labels.load(connection, project.id), fields.load(connection, project.id)
        stored = {
            "data_version": 0,
            "data_epoch": 0,
            "documents": 0,
            "seconds": 0,
            "device": "",
            "verdict": "",
        }
        model = models.add(
            connection,
            project,
            encoder="",
            label_ids=[label_set.ids["shop"]],
            folder="one",
            scores={},
            **stored,
        )
        models.go_live(connection, project, model)
        cases = stored_cases(connection, label_set, declared, held_out=True, most=None)
        measurer = measuring.Measurer(declared, {})
        measured = [measurer.measure(case, {}, key) for key, case in cases.items()]
        measuring.record(connection, label_set, model.number, measured)
    (site.models_folder / "one").mkdir(parents=True)
    answerer = Answerer([Calibrated(declared["shop"], 0, {}, None, [])], 0.95)
    (site.models_folder / "one" / FILE).write_text(answerer.to_json())
    page = visitor("admin").get(f"/projects/{project.name}/fields/report").text
    assert "Too few to tell" in page
    assert page.count("not in the text") == 3
    assert "never alone" in page
    assert HOSTILE not in page
