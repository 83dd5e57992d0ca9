"""The routes that Folding@home's tools read."""

import json

import jsonschema
import openapi_spec_validator

from rig.readers import MONDAY, api, earn, wait_for_page, wait_for_stats_to_settle


def test_the_api_has_exactly_the_keys_that_tools_read_and_fits_its_description(alone, argon):
    alone.clock.stop_at(MONDAY)
    alone.add_project(argon, "18201", gens=3, cause="cold", description="Ice")
    ada = earn(alone, "ada", 7, units=2)
    earn(alone, "bo", 0)
    wait_for_stats_to_settle(alone)
    wait_for_page(alone, "/project/18201", "Complete")
    ada_id, bo_id = (api(alone, f"/user/{name}")["id"] for name in ("ada", "bo"))
    seen = {"last": "2026-08-03 12:00:00", "active_50": 1, "active_7": 1}
    score = {"score": 2000, "wus": 2}
    row = {"name": "ada", "id": ada_id, "rank": 1} | score
    team = {"id": 7, "name": "Team 7", "founder": "", "url": "", "logo": "", "rank": 1} | score
    user = (
        row
        | seen
        | {"users": 2, "teams": [{"team": 7, "name": "Team 7"} | score | seen], "projects": [18201]}
    )
    unit = {
        "user": "ada",
        "team": 7,
        "cpuid": ada.key.public[:16].upper(),
        "credit": 1000,
        "days": 0,
        "code": "Ok",
    }
    whole_team = {"founder": "", "url": "", "logo": "", "trank": 1, "tscore": 2000, "twus": 2}
    beside_team = {
        "name": "ada",
        "id": ada_id,
        "earned": 2000,
        "contributed": 0,
        "team_total": 1000,
        "team_name": "Default",
        "team_url": "",
        "team_rank": 2,
        "team_urllogo": "",
        "url": f"http://127.0.0.1:{alone.web_port}/donor?name=ada",
    }
    project = {"id": 18201, "description": "Ice", "manager": "default", "cause": "cold"}
    project["modified"] = seen["last"]
    answers = {
        path + part: (target + part + query, expected)
        for path, target in [("/user/{name}", "/user/ada"), ("/uid/{id}", f"/uid/{ada_id}")]
        for part, query, expected in [
            ("", "", user),
            ("/teams", "", [user["teams"][0] | whole_team]),
            ("/projects", "", [18201]),
            ("/stats", "?team=0", beside_team),
        ]
    } | {
        "/user/find": ("/user/find?name=ada", user),
        "/user-count": ("/user-count", 2),
        "/team/count": ("/team/count", 2),
        "/bonus": ("/bonus?user=ada", [{"user": "ada", "finished": 2, "expired": 0, "active": 0}]),
        "/project": ("/project", [project]),
        "/project/{project}": ("/project/18201", project),
        "/project/cause": ("/project/cause", ["cold"]),
        "/project/contributors": ("/project/contributors?projects=18201", ["ada", "bo"]),
        "/user": ("/user?limit=1", [row]),
        "/user/monthly": ("/user/monthly?month=8&year=2026&limit=1", [row | {"credit": 2000}]),
        "/search/user": ("/search/user?query=AD", [row]),
        "/team": ("/team?limit=1", [team]),
        "/team/monthly": ("/team/monthly?limit=1", [team | {"credit": 2000}]),
        "/team/find": ("/team/find?name=Team+7", team),
        "/team/{id}": ("/team/7", team),
        "/team/{id}/members": (
            "/team/0/members",
            [["name", "id", "rank", "score", "wus"], ["bo", bo_id, 2, 1000, 1]],
        ),
        "/project/{project}/run/{run}/clone/{clone}/gen/{gen}": (
            "/project/18201/run/0/clone/0/gen/1",
            [unit | dict.fromkeys(("assign_time", "credit_time"), seen["last"])],
        ),
    }
    description = api(alone, "/openapi.json")
    openapi_spec_validator.validate(description)
    assert description["paths"].keys() == answers.keys()
    for path, (target, expected) in answers.items():
        assert api(alone, target) == expected, target
        content = description["paths"][path]["get"]["responses"]["200"]["content"]
        jsonschema.validate(
            expected,
            content["application/json"]["schema"] | {"components": description["components"]},
        )

    for target, status, reason in [
        ("/user/Ada", 404, "case-sensitive"),
        ("/team/8", 404, "there is no team 8"),
        ("/team/8/members", 404, "there is no team 8"),
        ("/team/find?name=None", 404, "no team is named None"),
        ("/team/seven", 400, "whole number"),
        ("/user/monthly?month=13", 400, "from 1 to 12"),
        ("/user?limit=1001", 400, "from 1 to 1000"),
        ("/user/%FF", 400, "not UTF-8"),
        ("/search/user?query=%00", 400, "control character"),
        ("/search/user?query=" + "x" * 101, 400, "1 to 100"),
        ("/users", 404, "nothing at /api/users"),
    ]:
        answer = alone.web("/api" + target)
        assert answer[0] == status and reason in json.loads(answer[1])["error"], target


def test_names_and_filters_are_read_as_tools_send_them_or_refused(alone, argon):
    alone.add_project(argon, gens=9)
    for name in ("R&D Lab", "R&D Lab West"):
        alone.network.client().command("team", "create", "--name", name)
    for name, team, units in [("a b", 1, 1), ("a b", 2, 2), ("a+b", 2, 1), ("c+d", 3, 1)]:
        earn(alone, name, team, units)
    wait_for_stats_to_settle(alone)
    for written, name in [("a+b", "a b"), ("a%20b", "a b"), ("a%2Bb", "a+b"), ("c+d", "c+d")]:
        assert api(alone, f"/user/{written}/")["name"] == name
    assert [row["finished"] for row in api(alone, "/bonus?user=a+b")] == [2, 1]
    assert [team["id"] for team in api(alone, "/team?q=R%26D+Lab")] == [1, 2]
    assert [team["id"] for team in api(alone, "/team?q=lab&offset=1&_=123")] == [1]
    assert api(alone, "/team?q=none") == []
    assert [row["name"] for row in api(alone, "/user?team=2")] == ["a b", "a+b"]
    only = api(alone, "/user/a+b?team=1")
    assert (only["score"], only["active_7"], len(only["teams"])) == (1000, 1, 1)
    assert "projects" not in only

    for target, status, reason in [
        ("/user/a+b?team=3", 404, "no points for team 3"),
        ("/user/a+b?passkey=abc", 400, "cannot be filtered by passkey"),
        ("/bonus?user=a+b&passkey=abc", 400, "cannot be filtered by passkey"),
        ("/team?month=1", 400, "month cannot be applied here: this route takes q, limit, offset"),
        ("/team/1/members?limit=1", 400, "this route takes no parameters"),
        ("/uid/5", 404, "no donor has the id 5"),
        ("/project/contributors?projects=argon,x", 404, "no project is named x"),
    ]:
        answer = alone.web("/api" + target)
        assert answer[0] == status and reason in json.loads(answer[1])["error"], target
