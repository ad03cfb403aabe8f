import os
import re
import subprocess
from pathlib import Path

from tests.servers import FULL_KEY

RECIPES = (Path(__file__).parents[2] / "docs/recipes.md").read_text()


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", RECIPES, re.DOTALL)


def test_the_recipes_do_what_they_say(start_service, monkeypatch, capsys):
    service = start_service()
    monkeypatch.setenv("NEXTBASKET_URL", service.url)
    monkeypatch.setenv("NEXTBASKET_API_KEY", FULL_KEY)
    names = {}
    for block in blocks("python"):
        exec(block, names)
    assert {item.name for item in names["again"].items} == {"Whole milk", "Eggs", "Rice"}
    assert {item.name for item in names["low"].items} == {"Whole milk", "Eggs"}
    assert [item.name for item in names["forgotten"].items] == ["Eggs"]
    assert "Eggs: you buy it about every 7 days" in capsys.readouterr().out
    for block in blocks("sh"):
        run = subprocess.run(["sh", "-ec", block], env=os.environ, capture_output=True, text=True, check=True)
        assert '"name":"Eggs"' in run.stdout
