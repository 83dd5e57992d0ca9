"""foldpost budget simulate."""

import pytest

from rig.processes import error_of, run, run_json

# More work than the fleet can do in two days.
TRACE = "submit_s,group,duration_s,num_gpu\n0,hep,900000,200\n0,chemistry,900000,200\n"
TREE = "group,parent,shares,cap\nphysics,,3,\nhep,physics,1,\nchemistry,,1,\n"


def options_for(folder, trace=TRACE, tree=TREE):
    (folder / "jobs.csv").write_bytes(trace.encode())
    (folder / "tree.csv").write_bytes(tree.encode())
    files = ("--trace", folder / "jobs.csv", "--tree", folder / "tree.csv")
    return "foldpost", "budget", "simulate", "--hosts=100", "--days=2", *files


def part_of_hep(figures):
    hours = {each["name"]: each["delivered_h"] for each in figures["groups"]}
    return hours["hep"] / (hours["hep"] + hours["chemistry"])


def test_it_answers_what_a_tree_would_give(tmp_path):
    assert part_of_hep(run_json(*options_for(tmp_path))) == pytest.approx(0.75, abs=0.02)
    capped = options_for(tmp_path, tree=TREE.replace("physics,,3,", "physics,,3,30%"))
    assert part_of_hep(run_json(*capped)) == pytest.approx(0.3, abs=0.03)
    assert "Simulated 2 days on 100 hosts" in run(*capped).stdout


def test_a_capped_group_gets_its_cap_on_an_idle_fleet_that_no_tree_changes(tmp_path):
    trace = "submit_s,group,duration_s,num_gpu\n0,hep,9000000,200\n"
    free = run_json(*options_for(tmp_path, trace))
    capped = run_json(*options_for(tmp_path, trace, TREE.replace("physics,,3,", "physics,,3,10")))
    assert capped["capacity"] == free["capacity"]
    assert capped["groups"][0]["name"] == "physics"
    assert capped["groups"][0]["delivered_h"] == pytest.approx(10 * 48, rel=0.1)


def test_it_can_start_from_a_live_tree_and_leaves_that_alone(alone, tmp_path):
    alone.set_budget("hep", shares=1)
    before = alone.set_budget("chemistry", shares=2)["groups"]
    options = options_for(tmp_path, tree="group,shares\nhep,0.5\n")
    assert part_of_hep(run_json(*options, "--server", alone.folder)) == pytest.approx(0.2, abs=0.02)
    assert alone.budgets()["groups"] == before


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace(",", ";").replace("group", "Group").replace(";3;", ";3,0;"),
        lambda text: text.replace(",", "\t").rstrip("\n"),
        lambda text: "# notes\n" + text.replace(",", " , ").replace("hep", '"hep"') + "\n,,\n",
    ],
)
def test_files_as_spreadsheets_save_them_give_the_same_answer(tmp_path, saved):
    clean = run_json(*options_for(tmp_path))
    assert run_json(*options_for(tmp_path, saved(TRACE), saved(TREE))) == clean


@pytest.mark.parametrize(
    "files, complaint",
    [
        ({"trace": TRACE + "5,hep,soon,1\n"}, "jobs.csv, line 4: duration_s is 'soon'"),
        ({"trace": TRACE + "5,hep,1,5,1\n"}, "it has 5 cells"),
        ({"trace": "when,who\n1,a\n"}, "no header line with the columns: submit_s"),
        ({"trace": TRACE + "0,hep,1,1000000\n" * 6}, "5000000"),
        ({"trace": TRACE + '5,hep,"1,500",1\n'}, "duration_s is '1,500'"),
        ({"trace": TRACE + '5,"hep\n",1,1\n'}, "line 4: a quote is left open"),
        ({"tree": TREE + "lep,Physics,1,\n"}, "the parent of lep is Physics, which has no row"),
        ({"tree": TREE + "hep,,2,\n"}, "hep is listed twice"),
        ({"tree": TREE + "lep,,1.200,\n"}, "line 5: shares is '1.200', which could be a fraction"),
        ({"tree": TREE + "lep,,1,2.500\n"}, "write 2.5000 or 2500"),
        ({"trace": TRACE.replace(",", ";") + "5;hep;1.500;1\n"}, "duration_s is '1.500'"),
        ({"tree": TREE + "Total,,5,\n"}, "line 5: the row 'Total' looks like a spreadsheet's sum"),
        ({"tree": "group,parent,shares\na,b,1\nb,a,1\n"}, "itself"),
    ],
)
def test_a_bad_file_is_refused_by_its_line(tmp_path, files, complaint):
    assert complaint in error_of(*options_for(tmp_path, **files))
