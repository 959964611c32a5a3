import csv
import io
import json
import re

import openpyxl

from spanloop import answer_sheet
from spanloop.fields import reviewing
from spanloop.fields.answers import Answer, Candidate
from spanloop.store import jobs
from spanloop.worker.jobs import run_job
from tests.pdf_files import make_pdf
from tests.projects import ask, make_project, plain_texts, stored_documents
from tests.test_pdf_imports import add_files


def post(person, path, body):
    return person.client.post(path, data=json.dumps(body), headers={"X-CSRF-Token": person.csrf_token})


def test_people_get_different_documents_least_certain_first_and_confirm_without_reviewing(site, visitor):
    first, *others = plain_texts(4)
    project = make_project(site, [{"text": first, "fields": {"day": "2019-05-03"}}, *others], labels=())
    ids = [document.id for document in stored_documents(site, project)[1:]]
    answers = {
        document: {"day": Answer((Candidate(None, None, confidence),), 1, confidence)}
        for document, confidence in zip(ids, (0.9, 0.2, 0.5), strict=True)
    }
    ask(site, reviewing.save_answers, project.id, answers)
    api, ada, bob = f"/api/projects/{project.name}", visitor("admin"), visitor("admin")

    def next_for(person, *exclude):
        response = post(person, f"{api}/field-review/next", {"exclude": exclude})
        return response.json["document"] if response.status_code == 200 else None

    assert [next_for(ada), next_for(bob), next_for(ada)] == [ids[1], ids[2], ids[1]]
    refused = post(ada, f"{api}/documents/{ids[1]}/fields", {"values": {"day": None, "nothing": "x"}})
    assert refused.status_code in (400, 404)
    assert next_for(ada) == ids[1]
    confirmed = post(ada, f"{api}/documents/{ids[1]}/fields", {"values": {"day": "3rd of May, 2019"}})
    assert confirmed.json == {"known": {"day": ["2019-05-03"]}}
    assert [next_for(ada), next_for(ada, ids[0])] == [ids[0], None]
    assert not any(document.reviews for document in stored_documents(site, project))

    rows = csv.DictReader(io.StringIO(ada.get(f"{api}/answers").data.decode("utf-8-sig")))
    assert [row["day"] for row in rows] == ["2019-05-03", "", "2019-05-03", ""]


def test_pages_are_served_only_within_their_project(site, visitor):
    project, other, person = make_project(site), make_project(site), visitor("admin")
    add_files(site, project, {"a.pdf": make_pdf("One", "Two words")})
    path = f"documents/{stored_documents(site, project)[0].id}/pages"
    own = f"/api/projects/{project.name}/{path}"
    assert [(page["start"], page["end"]) for page in person.get(own).json["pages"]] == [(0, 3), (5, 14)]
    assert [(word["start"], word["end"]) for word in person.get(f"{own}/2").json["words"]] == [
        (5, 8),
        (9, 14),
    ]
    assert person.get(f"{own}/2/image?width=200").data.startswith(b"RIFF")
    assert person.get(f"{own}/3/image").status_code == 404
    for rest in "", "/1", "/1/image":
        assert person.get(f"/api/projects/{other.name}/{path}{rest}").status_code == 404


def test_a_large_workbook_of_answers_is_a_job_and_holds_what_a_small_one_does(site, visitor, monkeypatch):
    admin = visitor("admin")
    project = make_project(
        site, [{"id": "a", "text": "Ada pays.", "fields": {"payer": "Ada"}}, "Nobody pays."]
    )

    def rows(response):
        with response:
            assert f"{project.name}-answers.xlsx" in response.headers["Content-Disposition"]
            return list(openpyxl.load_workbook(io.BytesIO(response.data)).active.values)

    at_once = rows(admin.post(f"/projects/{project.name}/export/answers"))
    assert at_once[1][:4] == ("a", None, "Ada", "known")
    monkeypatch.setattr(answer_sheet, "QUICK_EXCEL_ROWS", 1)
    assert admin.post(f"/projects/{project.name}/export/answers").status_code == 303
    (job,) = ask(site, jobs.newest, project.id, "export", 2)
    run_job(site, job.id)
    page = admin.get(f"/projects/{project.name}/export").text
    assert "Wrote the answers of 2 documents." in page
    assert rows(admin.get(re.search(r'href="([^"]+)">Download<', page)[1])) == at_once
