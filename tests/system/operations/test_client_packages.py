"""The client's .deb in a clean Debian, and its OCI image as its configuration says."""

import contextlib
import json
import os
import signal
import subprocess
from pathlib import Path

import pytest
from selenium.webdriver import Keys

from rig.processes import BUILD, ROOT, build, run, wait_for
from rig.tools import require_tool

pytestmark = pytest.mark.skipif(
    "FOLDPOST_SANITIZE" in os.environ, reason="they are of the plain build"
)
VERSION = run("foldpost", "--version").stdout.split()[1]


def inside(root, user, variables, *options):
    """The start of a command that runs in `root`. It shares our network, and sees us as `user`."""
    return [
        *(
            require_tool("bwrap"),
            "--unshare-user",
            "--uid",
            str(user),
            "--gid",
            str(user),
            "--bind",
            root,
            "/",
        ),
        *("--proc", "/proc", "--dev", "/dev", "--ro-bind", "/sys", "/sys", "--clearenv", *options),
        *(word for each in variables for word in ("--setenv", *each.split("=", 1))),
    ]


def test_from_the_front_page_through_the_deb_to_a_credited_unit(alone, argon, browser, tmp_path):
    build("client-deb")
    alone.add_project(argon)
    (tmp_path / "dist").mkdir()
    deb = f"foldpost-client_{VERSION}_amd64.deb"
    (tmp_path / "dist" / deb).symlink_to(BUILD / "dist" / deb)
    run("foldpost", "network", "release", alone.network.root, tmp_path / "dist", timeout=300)
    root, home = tmp_path / "debian", tmp_path / "debian/home/ada"
    home.mkdir(parents=True)
    unpacking = [
        "tar",
        "xf",
        ROOT / "build/debian/root.tar",
        "--no-same-owner",
        "--exclude=./dev/*",
    ]
    subprocess.run([*unpacking, "-C", root], check=True)
    # The browser is outside, so this stands for it there, and passes addresses on.
    (home / "browser").write_text('#!/bin/sh\necho "$1" >~/address\n')
    (home / "browser").chmod(0o755)
    path = "PATH=/usr/sbin:/usr/bin:/sbin:/bin"
    as_root = inside(root, 0, [path])
    as_ada = inside(root, 1000, [path, "HOME=/home/ada", "DISPLAY=:0", "BROWSER=/home/ada/browser"])
    clicks = []

    def click(selector):
        clicks.append(selector)
        browser.one(selector).click()

    browser.execute_cdp_cmd(
        "Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(home)}
    )
    browser.get(f"http://127.0.0.1:{alone.web_port}/")
    click("a.button")
    browser.wait_for_text("#downloads", deb)
    click("#downloads .button")
    wait_for((home / deb).exists, "the download", 300)
    no_sandbox = ["-o", "APT::Sandbox::User=root"]
    subprocess.run(
        [*as_root, "apt-get", *no_sandbox, "install", "--yes", f"/home/ada/{deb}"], check=True
    )
    try:
        # This is what a browser does with a link that is not its own.
        clicks.append("#launch")
        subprocess.run(
            [*as_ada, "xdg-open", browser.one("#launch").get_attribute("href")],
            check=True,
            timeout=120,
        )
        browser.get(
            wait_for(
                lambda: (home / "address").exists() and (home / "address").read_text(), "an address"
            )
        )
        browser.wait_for_text("#network", "You are about to trust")
        browser.type("Ada")
        click("#join [type=submit]")
        browser.wait_for_text("#donor", "Ada")
        wait_for((home / ".config/autostart/foldpost-client.desktop").exists, "the login entry")
        # Tests run side by side, and perhaps on a laptop.
        with (home / ".local/state/foldpost/client.toml").open("a") as rules:
            rules.write('priority = "normal"\npause_on_battery = false\n')
        wait_for(
            lambda: "1,000 points from 1 receipt" in browser.text_of("#donor"), "a receipt", 300
        )
        page = browser.current_window_handle
        wait_for(alone.stats, "the stats")
        click("#donor a")
        browser.switch_to.window(browser.window_handles[-1])
        browser.wait_for_text("#headlines", "1,000")
        assert browser.text_of("h1") == "Ada" and len(clicks) == 5
        browser.switch_to.window(page)
        browser.press("#quit")
        browser.type(Keys.ENTER)
        browser.wait_for_text("#trouble", "not running")
    finally:
        for process in clients_in(root):
            os.kill(process, signal.SIGTERM)
        wait_for(lambda: not clients_in(root), "the client to end")
    subprocess.run(
        [
            *as_root,
            "desktop-file-validate",
            *(f"/{each.relative_to(root)}" for each in root.glob("**/foldpost-client.desktop")),
        ],
        check=True,
    )
    subprocess.run(
        [*as_root, "apt-get", *no_sandbox, "purge", "--yes", "foldpost-client"], check=True
    )
    assert (
        not (root / "opt/foldpost-client").exists()
        and (home / ".local/state/foldpost/passkey").exists()
    )


def clients_in(root):
    found = []
    for program in Path("/proc").glob("[0-9]*/exe"):
        with contextlib.suppress(OSError):
            if program.samefile(root / "opt/foldpost-client/bin/foldpost-client"):
                found.append(int(program.parent.name))
    return found


def test_the_image_joins_does_a_unit_and_hands_the_next_back(alone, argon, tmp_path):
    build("client-image")
    alone.add_project(argon)
    subprocess.run(
        [
            "tar",
            "xf",
            BUILD / f"dist/foldpost-client-{VERSION}.oci.tar",
            f"--one-top-level={tmp_path}/image",
        ],
        check=True,
    )
    unpacking = [
        require_tool("umoci"),
        "unpack",
        "--rootless",
        "--image",
        f"{tmp_path}/image:{VERSION}",
    ]
    subprocess.run([*unpacking, tmp_path / "bundle"], check=True)
    root = tmp_path / "bundle/rootfs"
    process = json.loads((tmp_path / "bundle/config.json").read_text())["process"]
    (root / "rules.toml").write_text('pause_on_battery = false\npriority = "normal"')
    given = [
        f"FOLDPOST_LINK={alone.network.link()}",
        "FOLDPOST_NAME=Ada",
        "FOLDPOST_RULES=/rules.toml",
    ]
    options = ["--unshare-pid", "--as-pid-1", "--die-with-parent", "--chdir", process["cwd"]]
    with subprocess.Popen(
        [*inside(root, 65534, process["env"] + given, *options), *process["args"]]
    ) as container:
        try:
            wait_for(lambda: alone.project()["complete"], "a unit", 300)
            alone.add_project(argon, "long", steps=400_000, frame_steps=400_000)

            def is_under_way():
                running = json.loads(next(root.glob("tmp/*/activity.json")).read_text()).get(
                    "running"
                )
                return running and running["progress"]["steps"] > 4000

            wait_for(is_under_way, "the next to be under way", 300)
            os.kill(*clients_in(root), signal.SIGTERM)
            assert container.wait(60) == 0
        finally:
            container.kill()
    wait_for(lambda: alone.project("long")["units_used"] == 1, "its steps to be used")
    assert not alone.project("long")["complete"] and list(root.glob("tmp/*")) == []
