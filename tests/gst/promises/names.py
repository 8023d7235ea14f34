#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Holds the build to its public names, and the manual to the build.

names.py promised LIBRARY   the symbols, elements and properties are those in names.txt
names.py documented         docs/elements.md has each property as gst-inspect-1.0 shows it
names.py print LIBRARY      prints what names.txt would be, after a deliberate addition
"""

import difflib
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
MANUAL = HERE.parents[2] / "docs" / "elements.md"
SHARED_SECTION = "Every analyser"
ANALYSERS = ("patchmatchflow", "caffeclassify", "visiondetect")
FILTERS = ("flowstabilize", "flowinterpolate")


@dataclass
class Property:
    kind: str
    default: str
    values: list


def output(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def parse_property(text):
    kind = re.search(
        r"^ +(Enum|Flags|String|Boolean|Float|Double|(Unsigned )?Integer(64)?|Boxed)\b", text, re.M
    )[1]
    default = re.search(r'Default: +(?:-?\w+, )?("[^"]*"|\S+)', text)
    values = re.findall(r"^ +\(\w+\): (\S+)", text, re.M)
    return Property(kind.lower(), default[1].strip('"') if default else "", values)


def inspect(element):
    """An element's properties and actions, by name."""
    text = output("gst-inspect-1.0", element).split("Element Properties:")[1]
    properties, _, actions = text.partition("Element Actions:")
    parts = re.split(r"^  ([a-z][\w-]*) *:", properties, flags=re.M)[1:]
    found = {
        name: parse_property(description)
        for name, description in zip(parts[::2], parts[1::2], strict=True)
        if name not in ("name", "parent")
    }
    return found | {
        name: Property("action", "", []) for name in re.findall(r'^  "([\w-]+)"', actions, re.M)
    }


def inspect_all():
    elements = re.findall(r"^  (\w+): ", output("gst-inspect-1.0", "oclvision"), re.M)
    return {element: inspect(element) for element in sorted(set(elements) - {"Documentation"})}


def list_names(library):
    symbols = output("nm", "--dynamic", "--defined-only", "--format=posix", library).splitlines()
    lines = sorted(f"symbol {line.split()[0]}" for line in symbols if not line.startswith("_"))
    for element, properties in inspect_all().items():
        lines.append(f"element {element}")
        for name, entry in sorted(properties.items()):
            default = f" = {entry.default}" if entry.default else ""
            values = f" of {' '.join(entry.values)}" if entry.values else ""
            lines.append(f"  {element}.{name}: {entry.kind}{default}{values}")
    return lines


def check_promised(library):
    promised = (HERE / "names.txt").read_text().splitlines()
    return list(
        difflib.unified_diff(promised, list_names(library), "promised", "built", lineterm="")
    )


def read_manual():
    """For each section, the rows of its table of properties: name -> (default, description)."""
    sections = {}
    for section in re.split(r"^## ", MANUAL.read_text(), flags=re.M)[1:]:
        table = re.search(r"^\| Property \|.*?(?=\n\n|\Z)", section, re.M | re.S)
        rows = re.findall(r"^\| `([\w-]+)` \|(.*?)\|(.*)\|$", table[0] if table else "", re.M)
        sections[section.splitlines()[0].strip("`")] = {
            name: (default.strip(" `"), description) for name, default, description in rows
        }
    return sections


def check_documented():
    manual = read_manual()
    shared = manual.pop(SHARED_SECTION)
    elements = inspect_all()
    faults = [
        f"{name} is either not built or not documented" for name in manual.keys() ^ elements.keys()
    ]

    for element in manual.keys() & elements.keys():
        rows = manual[element] | (shared if element in ANALYSERS else {})
        if element in FILTERS:
            rows = {name: row for name, row in shared.items() if name != "post-messages"} | rows
        properties = elements[element]
        # Every base transform has this one; it is worth a row only where it is on.
        if "qos" in properties and properties["qos"].default == "false":
            del properties["qos"]
        faults += [
            f"{element}.{name} is either not built or not documented"
            for name in rows.keys() ^ properties.keys()
        ]
        for name in rows.keys() & properties.keys():
            (default, description), entry = rows[name], properties[name]
            if (default or "null") != (entry.default or "null"):
                faults.append(f"{element}.{name} defaults to {entry.default}, not {default}")
            faults += [
                f"{element}.{name} has the undocumented value {value}"
                for value in entry.values
                if f"`{value}`" not in description
            ]
    return faults


def main():
    mode, *arguments = sys.argv[1:]
    if mode == "print":
        print("\n".join(list_names(*arguments)))
        return
    faults = {"promised": check_promised, "documented": check_documented}[mode](*arguments)
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
