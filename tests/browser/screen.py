"""The annotation screen as a person uses it. Offsets are code points, as everywhere in Python."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

from playwright.sync_api import Locator, Page, expect

from spanloop.reviews import Review
from spanloop.spans import Choice, Prediction, Span, Suggestion
from spanloop.store import labels, rescoring
from spanloop.store.attributes import save_predicted
from tests.projects import is_held_out, make_project, stored_documents

# Measures the text itself, so that tests don't depend on the screen's own idea of where a character is.
_CHARACTER_CENTRE = """async (text, offset) => {
  const walker = document.createTreeWalker(text, NodeFilter.SHOW_TEXT);
  while (walker.nextNode().length <= offset) offset -= walker.currentNode.length;
  const range = new Range();
  range.setStart(walker.currentNode, offset);
  range.setEnd(walker.currentNode, offset + (walker.currentNode.data.codePointAt(offset) > 0xffff ? 2 : 1));
  const scroller = text.closest("#scroller");
  const [before, frame] = [range.getBoundingClientRect(), scroller.getBoundingClientRect()];
  if (before.top < frame.top || before.bottom > frame.bottom) {
    scroller.scrollTop += before.top - frame.top - frame.height / 2;
    await new Promise((resolve) => scroller.addEventListener("scroll", resolve, { once: true }));
  }
  const box = range.getBoundingClientRect();
  return [box.x + box.width / 2, box.y + box.height / 2];
}"""
_EXTENTS = """(parts) => parts.map((part) =>
  [Number(part.dataset.start), Number(part.dataset.end), part.querySelector("bdi")?.textContent ?? ""])"""


class Point(NamedTuple):
    x: float
    y: float


class Screen:
    def __init__(self, page: Page) -> None:
        self.page = page

    def open(self, url: str) -> Self:
        """Go to an annotation page, and wait until it has a document or says that there is none."""
        self.page.goto(url)
        return self.settle()

    def reload(self) -> Self:
        self.page.reload()
        return self.settle()

    def settle(self) -> Self:
        """Wait until every review has been sent, and the page shows a document or why it has none."""
        expect(self.page.locator('#annotate[data-unsent="0"][data-busy="false"]')).to_be_attached()
        expect(self.page.locator("#text:visible, #vacancy h2:visible")).to_be_visible()
        return self

    @property
    def finished(self) -> bool:
        return self.page.locator("#vacancy").is_visible()

    @property
    def text(self) -> str:
        return self.page.locator("#text").text_content() or ""

    @property
    def spans(self) -> list[Span]:
        """The confirmed spans. Like the next two, only those in or near the window are painted."""
        return self._painted(".span.confirmed")

    @property
    def suggestions(self) -> list[Span]:
        return self._painted(".span.suggested")

    @property
    def alternatives(self) -> list[Span]:
        return self._painted(".span.ghost")

    @property
    def focus(self) -> str | None:
        """The phrase that has the focus."""
        return next((self.text[start:end] for start, end, _ in self._painted(".focus")), None)

    def find(self, phrase: str, label: str = "") -> Span:
        """A phrase's first place in the text."""
        start = self.text.index(phrase)
        return Span(start, start + len(phrase), label)

    def tag(self, span: Span) -> Locator:
        start, end = self._units(span.start), self._units(span.end)
        return self.page.locator(f'.span[data-start="{start}"][data-end="{end}"] .tag', has_text=span.label)

    def point(self, offset: int) -> Point:
        """The middle of a character, scrolled into view."""
        return Point(*self.page.locator("#text").evaluate(_CHARACTER_CENTRE, self._units(offset)))

    def press(self, *keys: str) -> None:
        for key in keys:
            self.page.keyboard.press(key)

    def jump_to(self, offset: int, key: str = "f") -> int:
        """Select the word that starts here by its hint. Returns the number of keys pressed."""
        self.press(key)
        code = self.page.locator(f'#hints [data-start="{self._units(offset)}"]').inner_text().lower()
        self.press(*code)
        return 1 + len(code)

    def choose_label(self, label: str) -> None:
        """Make a label the current one, and give it to the focus, if any."""
        self.press("r")
        self.page.keyboard.insert_text(label)
        self.press("Enter")

    def drag(self, start: Point, end: Point) -> None:
        mouse = self.page.mouse
        mouse.move(*start)
        mouse.down()
        mouse.move(start.x + 6, start.y)  # Over one character, only a wobble makes it a drag.
        mouse.move(*end)
        mouse.up()

    def draw(self, start: int, end: int, label: str | None = None) -> None:
        """Drag from the first character to the last. The span snaps to words."""
        self.press("Escape")
        if label is not None:
            self.choose_label(label)
        self.drag(self.point(start), self.point(end - 1))

    def remove(self, span: Span) -> None:
        self.point(span.start)
        self.tag(span).click()
        self.press("Delete")

    def submit(self) -> None:
        """Accept what is shown, and wait until it is saved and the next document is up to date."""
        self.press("Enter")
        self.settle()

    def _units(self, offset: int) -> int:
        return len(self.text[:offset].encode("utf-16-le")) // 2

    def _painted(self, selector: str) -> list[Span]:
        encoded = self.text.encode("utf-16-le")

        def points(units: int) -> int:
            return len(encoded[: 2 * units].decode("utf-16-le"))

        found = self.page.locator(f"#overlay {selector}").evaluate_all(_EXTENTS)
        return sorted(Span(points(start), points(end), label) for start, end, label in found)


class Case(NamedTuple):
    """A document for a test. What the model proposes is given as (phrase, label, confidence)."""

    text: str
    suggestions: Sequence[tuple[str, str, float]] = ()
    alternatives: Sequence[tuple[str, str, float]] = ()
    meta: dict[str, Any] | None = None
    values: dict[str, tuple[str, str, float]] | None = None
    """For a phrase: an attribute, its value and the confidence."""

    def prediction(self) -> Prediction:
        def located(proposals: Sequence[tuple[str, str, float]]) -> tuple[Suggestion, ...]:
            return tuple(
                Suggestion(start := self.text.index(phrase), start + len(phrase), label, confidence)
                for phrase, label, confidence in proposals
            )

        shown = located(self.suggestions)
        choices = {
            each.span: {given[0]: Choice(*given[1:])}
            for each in shown
            if (given := (self.values or {}).get(self.text[each.start : each.end]))
        }
        return Prediction(shown, located(self.alternatives), entropy=0, words=1, attributes=choices)


class Desk(Screen):
    """A new annotator at the screen of a new project, whose documents come in the order given."""

    def __init__(
        self,
        server: Any,
        page: Page,
        *given: Case | str,
        names: Sequence[str] = ("PER", "LOC", "ORG"),
        **options: Any,
    ) -> None:
        super().__init__(page)
        self.server = server
        cases = [Case(case) if isinstance(case, str) else case for case in given]
        records = [{"text": _not_held_out(case.text), "meta": case.meta or {}} for case in cases]
        self.project = make_project(server.site, records, names, **options)
        self.documents = stored_documents(server.site, self.project)
        scored = {
            document.id: (case.prediction(), -position)
            for position, (document, case) in enumerate(zip(self.documents, cases, strict=True))
        }
        with server.site.database.write() as connection:
            rescoring.save_scores(connection, self.project, labels.load(connection, self.project.id), scored)
            save_predicted(connection, {key: prediction for key, (prediction, _) in scored.items()})
        self.url = f"{server.url}/projects/{self.project.name}/annotate"
        self.person = server.sign_in(page, "annotator")
        self.open(self.url)

    def reviews(self, position: int = 0) -> list[Review]:
        """What the server has stored for a document, oldest first."""
        return list(stored_documents(self.server.site, self.project)[position].reviews)

    def saved(self, position: int = 0) -> list[tuple[str, str]]:
        return _phrases(self.documents[position].text, sorted(self.reviews(position)[-1].spans))

    def phrases(self, spans: Sequence[Span]) -> list[tuple[str, str]]:
        return _phrases(self.text, spans)

    def expect_document(self, position: int) -> None:
        expect(self.page.locator("#text:visible")).to_have_js_property(
            "textContent", self.documents[position].text
        )


def _phrases(text: str, spans: Sequence[Span]) -> list[tuple[str, str]]:
    return [(text[start:end], label) for start, end, label in spans]


def _not_held_out(text: str) -> str:
    """A held-out document would come at a random place, and without its suggestions."""
    return _not_held_out(text + " .") if is_held_out(text) else text
