import re
from html import unescape

from spanloop.spans import Span
from spanloop.store import jobs
from tests.measured import add_model
from tests.projects import ask, make_project, span, stored_documents

RECORDS = [{"text": f"<b>Ada</b> went on day {day}", "spans": [span(3, 6, "<i>")]} for day in range(40)]


def links(page, within=r"(.*)"):
    part = re.search(within, page, re.DOTALL)
    return (
        {text: unescape(url) for url, text in re.findall(r'<a [^>]*?href="([^"]+)"[^>]*>([^<]+)', part[1])}
        if part
        else {}
    )


def test_an_error_leads_to_its_document(site, visitor):
    project, admin = make_project(site, RECORDS, held_out=True), visitor("admin")
    add_model(site, project, find=lambda position, true: [Span(3, 6, "LOC")] if position < 3 else true)
    page = admin.get(f"/projects/{project.name}/progress").text
    listing = admin.get(links(page, r'id="error-kinds"(.*)')["Label"] + "&limit=2").text
    assert "<i>" not in page + listing
    assert "&lt;b&gt;<mark" in listing
    last = admin.get(links(listing)["More errors"]).text
    assert links(last)["Open"].endswith(f"/annotate?document={stored_documents(site, project)[2].id}")
    api = f"/api/projects/{project.name}/learning"
    assert admin.get(api).json["diagnosis"]["errors"]["label"] == 3
    assert len(admin.get(f"{api}/errors?found=LOC").json["items"]) == 3


def test_a_model_from_the_first_release_still_shows(site, visitor):
    project, admin = make_project(site, RECORDS, held_out=True), visitor("admin")
    add_model(
        site,
        project,
        {"precision": 0.8, "recall": 0.7, "f1": 0.75, "spans": 40, "documents": 40, "labels": []},
    )
    page = admin.get(f"/projects/{project.name}/progress").text
    assert "held-out F1 is 75.0" in page
    assert "An earlier version of Spanloop trained model 1" in page
    assert "from 75 at 100" in page


def test_the_thorough_button_asks_for_a_thorough_training(site, visitor):
    project = make_project(site, RECORDS)
    visitor("admin").post(f"/projects/{project.name}/models/train", encoder="", thorough="")
    assert [job.parameters for job in ask(site, jobs.unfinished, project.id)] == [{"thorough": True}]


def test_attributes_are_declared_on_the_labels_page(site, visitor):
    project, admin = make_project(site, RECORDS), visitor("admin")
    form, api = f"/projects/{project.name}/attributes", f"/api/projects/{project.name}/attributes"
    admin.post(form, name="tone", values="good, bad,")
    assert admin.get(api).json == {"attributes": {"tone": ["good", "bad"]}}
    assert 'value="good, bad"' in admin.get(f"/projects/{project.name}/labels").text
    admin.post(form, name="tone", remove="")
    assert admin.get(api).json == {"attributes": {}}


def test_each_role_is_offered_only_pages_that_open(site, visitor):
    project = make_project(site, RECORDS)
    offered = {}
    for role in "annotator", "admin":
        person = visitor(role)
        sections = links(
            person.get(f"/projects/{project.name}/annotate").text, r'<nav class="project"(.*?)</nav>'
        )
        offered[role] = list(sections)
        for url in sections.values():
            page = person.client.get(url, follow_redirects=True).text
            for inner in [url, *links(page, r'<nav class="section"(.*?)</nav>').values()]:
                opened = person.client.get(inner, follow_redirects=True)
                assert (opened.status_code, 'aria-current="page"' in opened.text) == (200, True), inner
    assert offered == {
        "annotator": ["Annotate", "Documents", "Try it", "Labels"],
        "admin": ["Annotate", "Documents", "Quality", "Model", "Set-up"],
    }
