from metakb import KnowledgeBase
from metakb.display import Displayed, View


class Result(Displayed):
    def view(self):
        return View("<h>", [{"name": "<b>", "empty": None}], ["<i>"], ["a < b", None])


def test_users_text_stays_text_in_a_notebook():
    page = Result()._repr_html_()
    assert all(f"&lt;{tag}&gt;" in page for tag in "hbi")
    assert "<pre>a &lt; b</pre>" in page
    assert "empty" not in page


def test_a_notebook_shows_the_command_lines_columns():
    suggestion = KnowledgeBase().suggest("sonar")
    for shown in (repr(suggestion), suggestion._repr_html_()):
        assert "near_best" in shown
        assert "has_evidence" not in shown
