"""write_examples.py FOLDER < SCHEMA: a call of every typed function, on the table's examples.

The calls go to a program, spelt as docs/haskell.md says, and their tensors to cases.txt.
"""

import json
import re
import sys
from pathlib import Path

MODULES = {
    "": "Ops",
    "fft.": "FFT",
    "linalg.": "Linalg",
    "special.": "Special",
    "nn.functional.": "NN.Functional",
    "tf::": "TF",
    "mindspore::": "MindSpore",
    "mxnet::": "MXNet",
}
RESERVED = {"case", "class", "data", "default", "do", "else", "if", "in", "of", "type", "where"}
PART = 150  # calls in a module, whose time in GHC grows faster than their number
NOT_FINITE = {"inf": "(1 / 0)", "-inf": "(-1 / 0)", "nan": "(0 / 0)"}


def function_of(name, overload):
    namespace, start, words, end = re.fullmatch(r"(.*[.:]|)(_*)(.*?)(_?)", name).groups()
    first, *rest = filter(None, f"{words}_{overload.get('suffix', '')}".split("_"))
    camel = start + first + "".join(word[0].upper() + word[1:] for word in rest) + end
    return f"{MODULES[namespace]}.{'_' * (camel[0].isupper() or camel in RESERVED)}{camel}"


def label(name):
    return f"#{name}" if re.fullmatch(r"[a-z_]\w*", name) else f'Label @"{name}"'


def dtype_of(name):
    return name.capitalize().replace("Uint", "UInt").replace("Bfloat", "BFloat")


def sizes_and_items(nested):
    if isinstance(nested, dict) and "tensor" in nested:
        return sizes_and_items(nested["tensor"])
    if not isinstance(nested, list):
        return [], [nested]
    parts = [sizes_and_items(item) for item in nested]
    return [len(nested), *(parts[0][0] if parts else [])], [x for _, xs in parts for x in xs]


def real_text(number):
    value = float(number["float"] if isinstance(number, dict) else number)
    return f"({value!r})".replace("inf", "Infinity").replace("nan", "NaN")


def array_text(nested):
    sizes, items = sizes_and_items(nested)
    if all(isinstance(item, int) for item in items):
        return f"Wholes {sizes} {[int(item) for item in items]}"
    pairs = [x["complex"] if isinstance(x, dict) and "complex" in x else (x, 0) for x in items]
    return f"Inexacts {sizes} [{','.join(f'{real_text(a)}:+{real_text(b)}' for a, b in pairs)}]"


def object_literal(value, tensors):
    if "tensor" in value:
        tensors.append(f"({json.dumps(dtype_of(value['dtype']))},{array_text(value)})")
        return f"(t {len(tensors) - 1})"
    if "complex" in value:
        return "({} :+ {})".format(*(literal(part, {}, tensors) for part in value["complex"]))
    return dtype_of(value["dtype"]) if "dtype" in value else NOT_FINITE[value["float"]]


def literal(value, param, tensors):
    if isinstance(value, dict):
        return object_literal(value, tensors)
    if isinstance(value, list):
        items = [literal(item, param, tensors) for item in value]
        if "?[]" in param["type"]:
            items = [item if item == "Nothing" else f"Just {item}" for item in items]
        return f"[{', '.join(items)}]"
    if value is None:
        return "unnamed" if param["type"].startswith("Name") else "Nothing"
    if not isinstance(value, str):
        return f"({value})" if str(value).startswith("-") else str(value)
    if "choices" in param:
        return "({})".format(label(next(c for c in param["choices"] if c.lower() == value.lower())))
    if "string" in param["tags"]:
        return json.dumps(value)
    is_axis = param["type"].startswith(("Dim", "Name"))
    return f"({'axis' if is_axis else 'toValue'} {json.dumps(value)})"


def positional(value, param, tensors):
    """An argument whose parameter has one type is given as just that type."""
    tags = [tag for tag in param["tags"] if tag != "none"]
    if len(tags) > 1 or "choices" in param or "tensor" in param.get("accepts", []):
        return literal(value, param, tensors)
    if tags[0] in ("ints", "floats", "tensors") and value is not None:
        value = value if isinstance(value, list) else [value]
    text = literal(value, param, tensors)
    return f"(Just {text})" if "none" in param["tags"] and value is not None else text


def call_of(name, overload, args, tensors):
    words, keywords, by_keyword = [], [], False
    for param in overload["params"]:
        by_keyword |= param["keyword_only"] or "default" in param
        if not by_keyword:
            words.append(positional(args.get(param["name"], []), param, tensors))
        elif param["name"] in args:
            value = literal(args[param["name"]], param, tensors)
            keywords.append(f"{label(param['name'])} := {value}")
    while len(keywords) > 8:
        keywords[:8] = [f"({', '.join(keywords[:8])})"]
    if keywords:
        words.append(f"({', '.join(keywords)})")
    return " ".join([function_of(name, overload) + "'" * bool(keywords), *words])


def expected_of(overload, example):
    if "expected" not in example:
        return "Nothing"
    results = overload["results"]
    several = len(results) > 1 or "tensors" in results[0]["tags"]
    arrays = example["expected"] if several else [example["expected"]]
    return f"(Just [{','.join(map(array_text, arrays))}])"


def broadcast(nested, sizes):
    if not sizes:
        return nested
    items = nested if len(sizes_and_items(nested)[0]) == len(sizes) else [nested]
    return [broadcast(item, sizes[1:]) for item in items * (sizes[0] if len(items) == 1 else 1)]


def with_room(overload, example):
    """The arguments, with a first one that can hold the result."""
    args, name = example["args"], overload["params"][0]["name"]
    if "expected" not in example or any(case["view"] for case in overload["cases"]):
        return args
    first = (
        args[name] if isinstance(args[name], dict) else {"tensor": args[name], "dtype": "float32"}
    )
    sizes, items = sizes_and_items(example["expected"])
    widens = first["dtype"] == "bool" and not isinstance(items[0], bool)
    dtype = "int64" if widens else first["dtype"]
    return {**args, name: {"tensor": broadcast(first["tensor"], sizes), "dtype": dtype}}


def write_if_changed(path, text):
    if not path.exists() or path.read_text() != text:
        path.write_text(text)


def write_program(folder, calls):
    parts = {f"Part{at}": calls[at : at + PART] for at in range(0, len(calls), PART)}
    for part, some in parts.items():
        lines = [
            "{-# LANGUAGE DataKinds, OverloadedLabels, TypeApplications #-}",
            "{-# OPTIONS_GHC -Wno-unused-imports #-}",
            f"module {part} (calls) where",
            "import Data.Complex",
            "import Table",
            "import Tenon",
            *(f"import qualified Tenon.{name} as {name}" for name in MODULES.values()),
            "calls :: [Call]",
            "calls =\n  [ {}\n  ]\n".format("\n  , ".join(some)),
        ]
        write_if_changed(folder / f"{part}.hs", "\n".join(lines))
    lines = [
        *(f"import qualified {part}" for part in parts),
        "import Table",
        "main :: IO ()",
        f"main = runCases ({' ++ '.join(f'{part}.calls' for part in parts)})\n",
    ]
    write_if_changed(folder / "Main.hs", "\n".join(lines))


def main(folder):
    ops = json.load(sys.stdin)["ops"]
    calls, cases = [], []
    for op in ops:
        for overload in op["overloads"]:
            for example in overload["examples"]:
                tensors = []
                args = with_room(overload, example) if op["in_place"] else example["args"]
                call = call_of(op["name"], overload, args, tensors)
                calls.append(f"Call (\\{'t' if tensors else '_'} -> {call})")
                expected = expected_of(overload, example)
                cases.append(f"Case {json.dumps(call)} [{','.join(tensors)}] {expected}\n")
    decoder = next(op for op in ops if op["name"] == "decode_image")
    image = decoder["overloads"][0]["examples"][0]["args"]["input"]["tensor"]
    (folder / "pixel.png").write_bytes(bytes(image))
    write_program(folder, calls)
    write_if_changed(folder / "cases.txt", "".join(cases))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
