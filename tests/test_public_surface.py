"""`public_surface.txt` lists what users may rely on. A release may add lines, and change none."""

import dataclasses
import inspect
import re
from pathlib import Path

import tflower
import tflower.pipelines
from tflower import cli, lite
from tflower.quantization.report import Layer, Report
from tflower.rewrite.registry import known_passes

PINNED = Path(__file__).with_name("public_surface.txt")


def public(names):
    return sorted(name for name in names if not name.startswith("_"))


def parameters_of(name, function):
    yield name
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        position = "" if parameter.kind is parameter.KEYWORD_ONLY else f"{place}: "
        yield f"{name}({position}{parameter.replace(annotation=parameter.empty)})"


def library():
    yield from (f"tflower.{name}" for name in (*tflower.__all__, "__version__"))
    yield from (f"lite.{name}" for name in lite.__all__)
    for name in ("convert", "to_jax"):
        yield from parameters_of(f"tflower.{name}", getattr(tflower, name))
    for kind in (Report, Layer):
        fields = public(field.name for field in dataclasses.fields(kind))
        yield from (f"{kind.__name__}.{name}" for name in fields)
    for kind in (lite.Optimize, lite.OpsSet):
        yield from (f"lite.{kind.__name__}.{member.name}" for member in kind)
    converter = lite.TFLiteConverter.from_saved_model("model")
    for each in (converter, converter.target_spec, lite.RepresentativeDataset(list)):
        owner = f"lite.{type(each).__name__}"
        yield from parameters_of(owner, type(each))
        for name in public(dir(each)):
            if inspect.ismethod(member := getattr(each, name)):
                yield from parameters_of(f"{owner}.{name}", member)
            else:
                yield f"{owner}.{name}"


def command_line():
    for words in ("convert a -o b", "inspect a", "run a", "diff a b", "opt a"):
        command, parser = words.split()[0], cli._parse(words.split()).parser
        for action in parser._actions:
            for flag in action.option_strings:
                yield f"{command} {flag}"
                yield from (f"{command} {flag} {word}" for word in action.choices or ())
    yield from (f"convert {flag}" for flag in cli.tflite_convert.FLAGS)
    for name, found in known_passes().items():
        yield f"opt --{name}"
        yield from (f"opt --{name}={option}" for option in found.defaults)


def surface():
    return sorted({*library(), *command_line()})


def test_the_public_surface_is_the_pinned_one():
    assert surface() == PINNED.read_text().splitlines()


def test_every_command_is_pinned():
    commands = re.findall(r"^(\w+) --help$", PINNED.read_text(), re.MULTILINE)
    assert set(commands) == set(cli._COMMANDS)


def test_the_package_is_marked_as_typed():
    assert Path(tflower.__file__).with_name("py.typed").is_file()
