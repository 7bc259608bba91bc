"""`tflower opt`."""

from __future__ import annotations

import argparse
import re
import sys
from collections.abc import Sequence

from tflower.cli.options import (
    add_parser,
    add_plugin_option,
    add_runtime_option,
    flags_of,
    path,
)
from tflower.errors import Error, inert, quote, suggestion

_EXAMPLES = """passes run in the order given:
  tflower opt model.mlir --canonicalize --cse
  tflower opt model.mlir --tf-layout-optimization=force-data-format=NHWC
  tflower opt - --split-input-file --verify-diagnostics < cases.mlir
"""
_HIDDEN_SPACE = "\0"
_STANDARD_INPUT = "/dev/stdin"
_SWITCHES = {
    "--list-passes": "list the passes and their options",
    "--split-input-file": "treat the parts between lines of '// -----' as separate files",
    "--verify-diagnostics": "succeed only if the errors are those of '// expected-error' comments",
    "--no-verify": "only parse and print; with passes, do not verify after each",
    "--mlir-print-op-generic": "print every op in the generic form",
    "--mlir-print-debuginfo": "print locations",
    "--allow-unregistered-dialect": "accepted for compatibility; unknown ops are always allowed",
}


def add_command(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    parser = add_parser(
        commands,
        "opt",
        _optimize,
        help="run passes on MLIR text",
        usage="%(prog)s FILE|- [--PASS[=OPTIONS]]... [options]",
        description="Parse MLIR text, run passes on it, and print the result.",
        epilog=_EXAMPLES,
    )
    add = parser.add_argument
    add("file", nargs="?", metavar="FILE", help="MLIR text, or - for standard input")
    add("-o", "--output", default="-", metavar="FILE", help="the file to write (default: print)")
    for switch, meaning in _SWITCHES.items():
        add(switch, action="store_true", help=meaning)
    add(
        "--print-ir-after-all",
        "--mlir-print-ir-after-all",
        action="store_true",
        help="print the IR after each pass, on standard error",
    )
    add("--timing", "--mlir-timing", action="store_true", help="report the time of each pass")
    add(
        "--mlir-elide-elementsattrs-if-larger",
        type=int,
        metavar="N",
        help="leave out the values of constants of more than N elements",
    )
    add_runtime_option(parser)
    add_plugin_option(parser)


def normalized(arguments: Sequence[str]) -> list[str]:
    """Upstream's tools also take `-cse`. To argparse, `--pass=a=1 b=2` is a file for its space."""
    doubled = [f"-{word}" if re.match(r"-[a-z][a-z]", word) else word for word in arguments]
    while "--pass-pipeline" in doubled[:-1]:
        place = doubled.index("--pass-pipeline")
        doubled[place : place + 2] = ["=".join(doubled[place : place + 2])]
    is_pass = re.compile(r"--(?!output=|plugin=)[\w-]+=").match
    return [word.replace(" ", _HIDDEN_SPACE) if is_pass(word) else word for word in doubled]


def _optimize(options: argparse.Namespace) -> None:
    from tflower.dialects.tfl.runtime import targeting
    from tflower.formats.files import would_replace
    from tflower.optimization import Settings, optimize_file
    from tflower.plugins import using_plugins

    with using_plugins(options.plugin), targeting(options.min_runtime_version):
        if options.list_passes:
            return _list_passes()
        settings = Settings(
            passes=_passes(options.parser, options.passes),
            verify=not options.no_verify,
            split_input=options.split_input_file,
            verify_diagnostics=options.verify_diagnostics,
            print_after_all=options.print_ir_after_all,
            timing=options.timing,
            generic=options.mlir_print_op_generic,
            locations=options.mlir_print_debuginfo,
            elide_above=options.mlir_elide_elementsattrs_if_larger,
        )
        if options.file is None:
            options.parser.error("give a FILE, or - for standard input")
        source, output = (
            None if name == "-" else path(name) for name in (options.file, options.output)
        )
        if output and would_replace(output, [source or path(_STANDARD_INPUT)]):
            raise Error(f"the output {output} would replace the input")
        if output and would_replace(output, map(path, options.plugin)):
            raise Error(f"the output {output} would replace a plugin")
        optimize_file(source, output, settings, lambda text: print(inert(text), file=sys.stderr))


def _passes(parser: argparse.ArgumentParser, flags: Sequence[str]) -> list[str]:
    from tflower.rewrite.registry import known_passes, resolve_pass, split_pipeline

    requests = []
    try:
        for flag in (hidden.replace(_HIDDEN_SPACE, " ") for hidden in flags):
            if not flag.startswith("--"):
                parser.error(f"unrecognized argument: {quote(flag)}")
            name, _, pipeline = flag[2:].partition("=")
            requests += split_pipeline(pipeline) if name == "pass-pipeline" else [flag[2:]]
        for request in requests:
            if (name := request.partition("=")[0]) not in known_passes():
                known = [*flags_of(parser), *(f"--{other}" for other in known_passes())]
                advice = suggestion(f"--{name}", known) or "; see --list-passes"
                parser.error(f"there is no pass or option {quote('--' + name)}{advice}")
            resolve_pass(request)
    except Error as problem:
        parser.error(str(problem))
    return requests


def _list_passes() -> None:
    from tflower.rewrite.registry import known_passes

    for name, found in sorted(known_passes().items()):
        print(f"--{name:30} {found.summary}")
        for option in found.defaults:
            print(f"      {found.describe_option(option)}")
