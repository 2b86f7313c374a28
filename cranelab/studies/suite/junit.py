"""JUnit XML that fits both Ant's schema and Jenkins's: a test case for each case."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from cranelab.core.text import printable
from cranelab.studies.suite.summary import Summary


def junit_xml(summary: Summary) -> str:
    root = Element("testsuites")
    suite = SubElement(
        root,
        "testsuite",
        name=f"cranelab {summary.shard}" if summary.shard else "cranelab",
        package="cranelab",
        id="0",
        timestamp=f"{summary.started:%Y-%m-%dT%H:%M:%S}",
        hostname="localhost",
        tests=str(len(summary.cases) + len(summary.skipped)),
        failures=str(summary.counts["failed"]),
        errors=str(summary.counts["error"]),
        skipped=str(len(summary.skipped)),
        time=f"{summary.wall_s:.3f}",
    )
    properties = SubElement(suite, "properties")
    for name, value in (*summary.versions.items(), ("renderer", summary.renderer)):
        SubElement(properties, "property", name=name, value=value)
    for case in summary.cases:
        test = SubElement(
            suite,
            "testcase",
            name=printable(case.name),
            classname=printable(case.id),
            time=f"{case.wall_s:.3f}",
        )
        if case.status != "passed":
            kind = "failure" if case.status == "failed" else "error"
            cause = SubElement(test, kind, message=printable(case.headline), type=case.status)
            # XML cannot hold most control characters, even escaped.
            cause.text = printable(case.explanation(), lines=True)
    for one in summary.skipped:
        names = {"name": printable(one.name), "classname": printable(one.id)}
        SubElement(SubElement(suite, "testcase", names, time="0"), "skipped", message=one.reason)
    SubElement(suite, "system-out")
    SubElement(suite, "system-err")
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'
