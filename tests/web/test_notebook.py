import html
import re

from support import ROOT, need


def test_the_notebook_runs_and_its_results_show_themselves_as_html():
    need("ipykernel")
    notebook = need("nbformat").read(ROOT / "docs" / "tour.ipynb", as_version=4)
    need("nbclient").execute(notebook, cwd=ROOT / "docs", timeout=600)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    results = [output.data for output in outputs if output.output_type == "execute_result"]
    built, explained, compared = (result["text/html"] for result in results)
    assert "1,000 tokens" in built
    assert "ferryman" in explained
    assert re.search(r'"wordpiece","tokens":\d+,"is_lossy":true', html.unescape(compared))
