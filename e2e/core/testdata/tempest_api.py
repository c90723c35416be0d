"""Runs the API tests of ironic-tempest-plugin against a Bare Metal API that has no authentication.

Arguments: the API's URL, and the file of the tests to leave out.
"""

import fnmatch
import importlib
import pkgutil
import re
import sys
import unittest
import uuid
from typing import Any

from ironic_tempest_plugin.services.baremetal.v1.json.baremetal_client import BaremetalClient
from ironic_tempest_plugin.tests.api import admin, base

Headers = dict[str, str] | None
Suite = type[base.BaseBaremetalTest]


class FixedEndpoint:
    """Stands in for Keystone, from which Tempest would get the URL and a token."""

    def __init__(self, url: str) -> None:
        self.url = url

    def auth_request(
        self, method: str, path: str, headers: Headers = None, body: str | None = None, filters: Headers = None
    ) -> tuple[str, Headers, str | None]:
        # Tempest's own provider also joins the slashes that the plugin doubles.
        return self.url + re.sub("/+", "/", "/" + path), headers, body

    def base_url(self, filters: Headers = None) -> str:
        return self.url


def adapt(url: str) -> None:
    """Changes how the tests are set up. What they send and assert stays the plugin's."""
    def setup_clients(cls: Suite) -> None:
        cls.client = BaremetalClient(FixedEndpoint(url), "baremetal", "", build_interval=1, build_timeout=30)

    # Nearly every test first makes a chassis for its node. Muster has none, and keeps chassis_uuid as a label.
    def create_chassis(cls: Suite, **_: Any) -> tuple[None, dict[str, str]]:
        return None, {"uuid": str(uuid.uuid4())}

    # Muster does not deploy, so adopt is the way to an active node.
    def deploy_node(cls: Suite, node_id: str, **_: Any) -> None:
        if cls.client.show_node(node_id)[1]["provision_state"] != "manageable":
            cls.set_node_provision_state(node_id, "manage", "manageable")
        cls.set_node_provision_state(node_id, "adopt", "active")
        cls.deployed_nodes.add(node_id)

    base.BaseBaremetalTest.credentials = []
    for replacement in setup_clients, create_chassis, deploy_node:
        setattr(base.BaseBaremetalTest, replacement.__name__, classmethod(replacement))


def all_tests() -> dict[str, unittest.TestCase]:
    """Returns the tests by names such as test_nodes.TestNodes.test_show_node."""
    tests = {}
    for module in pkgutil.iter_modules(admin.__path__):
        imported = importlib.import_module(admin.__name__ + "." + module.name)
        for suite in unittest.defaultTestLoader.loadTestsFromModule(imported):
            for test in suite:
                tests[test.id().removeprefix(admin.__name__ + ".").partition("[")[0]] = test
    return tests


def leave_out(tests: dict[str, unittest.TestCase], path: str) -> None:
    with open(path) as lines:
        for line in lines:
            if not line.strip() or line.startswith("#"):
                continue
            pattern, _, reason = line.strip().partition(" ")
            if not reason:
                sys.exit(f"{path}: {pattern} has no reason")
            names = fnmatch.filter(tests, pattern)
            if not names:
                sys.exit(f"{path}: {pattern} matches no test that is not left out already")
            for name in names:
                del tests[name]


def main(url: str, left_out: str) -> None:
    adapt(url)
    tests = all_tests()
    total = len(tests)
    leave_out(tests, left_out)
    result = unittest.TextTestRunner(stream=sys.stdout).run(unittest.TestSuite(tests.values()))
    for test, reason in result.skipped:
        print(f"{test} was skipped, and is not in {left_out}: {reason}")
    if not result.wasSuccessful() or result.skipped or result.testsRun != len(tests):
        sys.exit(1)
    print(f"passed {len(tests)} of {total} tests; the others are left out")


if __name__ == "__main__":
    main(*sys.argv[1:])
