"""Finding the branches and loops in a TF1 graph, which has only nodes that route values.

A `Switch` sends its value to one of its outputs, and a node runs only if all its inputs arrive.
`Merge` passes on whichever arrives. `Enter` and `Exit` take values into a loop and out of it.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Mapping, Sequence

from tflower.errors import Error, quote
from tflower.formats.tensorflow.nodes import (
    ENTER_OPS,
    EXIT_OPS,
    MERGE_OPS,
    NEXT_OPS,
    SWITCH_OPS,
    Port,
    control_inputs,
    data_inputs,
    parse_port,
    source_node,
)
from tflower.formats.tensorflow.protos import Message
from tflower.formats.tensorflow.scopes import (
    NEVER,
    Loop,
    Scope,
    branch_count,
    output_number,
    refuse,
)

DEEPEST_NESTING = 100
_MOST_BRANCHES = 1 << 12
_IDENTITIES = ("Identity", "RefIdentity", "Snapshot", "PlaceholderWithDefault")
# Several branchings may share these, so they say nothing of which `Merge`s go together.
_PIVOT_OPS = ("Identity", "Const", "NoOp")


class Nesting:
    """The scope of each node that `roots` depend on. Fed ports are there from the start."""

    def __init__(
        self,
        nodes: Mapping[str, Message],
        roots: Sequence[Port],
        fed: Container[Port],
        fed_nodes: Container[str],
        read_constant: Callable[[Message], int | None],
    ) -> None:
        self.nodes = nodes
        self.outermost = Scope(None)
        self.scopes: dict[str, Scope] = {}
        # The first `Switch` of each selector that is not constant, and the branches of the others.
        self.switches: dict[Port, Message] = {}
        self.known_branches: dict[str, int] = {}
        # For each `Merge` that ends a branching: its input from each branch, with its position.
        self.choices: dict[str, list[tuple[int, Port]]] = {}
        self.loops_by_exit: dict[str, Loop] = {}
        self._fed, self._fed_nodes, self._read_constant = fed, fed_nodes, read_constant
        self._origins: dict[str, Port] = {}
        self._pivots: set[str] = set()
        self._frames: dict[bytes, list[Message]] = {}
        for node in self._in_order(roots, self._sources):
            if node.op in ENTER_OPS:
                self._frames.setdefault(node.attr["frame_name"].s, []).append(node)
        for node in self._in_order(roots, self._placed_before):
            self.scopes[node.name] = _PLACERS.get(node.op, Nesting._place)(self, node)
        used = [*roots, *(port for name in self.scopes for port in data_inputs(nodes[name]))]
        self.indexed_merges = {port.node for port in used if output_number(port)}
        self.groups = self._group_merges()

    def scope_of(self, port: Port) -> Scope:
        """Where the value is there. That of a `Switch` is deeper than the node itself."""
        if port in self._fed or port.node not in self.scopes:
            return self.outermost
        node, scope = self.nodes[port.node], self.scopes[port.node]
        if node.op not in SWITCH_OPS or scope is NEVER:
            return scope
        branch = output_number(port)
        if branch >= branch_count(node):
            raise Error(f"node {quote(port.node)} has no output {branch}")
        if node.name in self.known_branches:
            return scope if branch == self.known_branches[node.name] else NEVER
        selector = self.origin(data_inputs(node)[1])
        return self._child(node, scope, (selector, branch), selector, branch)

    def origin(self, port: Port) -> Port:
        """The first port up a chain of nodes that only pass a value on."""
        return port if port in self._fed else self._origins.get(port.node, port)

    def back_edge(self, merge: Message) -> Port | None:
        """What tells a loop's `Merge` from that of a branching."""
        return next((port for port in data_inputs(merge) if self._op_at(port) in NEXT_OPS), None)

    def _op_at(self, port: Port) -> str:
        is_node = port.node in self.nodes and port not in self._fed
        return str(self.nodes[port.node].op) if is_node else ""

    def _sources(self, node: Message) -> Iterator[str]:
        for name in node.input:
            is_fed = (
                name[1:] in self._fed_nodes if name[:1] == "^" else parse_port(name) in self._fed
            )
            if not is_fed and source_node(name) in self.nodes:
                yield source_node(name)

    def _placed_before(self, node: Message) -> Iterator[str]:
        """Where a loop runs depends on all that enters it, and its first `Enter` decides that."""
        if node.op not in ENTER_OPS:
            return self._sources(node)
        enters = self._frames[node.attr["frame_name"].s]
        if node.name != enters[0].name:
            return iter([enters[0].name])
        return (name for enter in enters for name in self._sources(enter))

    def _in_order(
        self, roots: Iterable[Port], sources: Callable[[Message], Iterator[str]]
    ) -> Iterator[Message]:
        """Each node after its inputs, but for a loop's back edges. Importing reports cycles."""
        seen, waiting = set(), [root.node for root in roots if root.node in self.nodes]
        for root in waiting:  # It grows meanwhile.
            stack = [] if root in seen else [(root, sources(self.nodes[root]))]
            seen.add(root)
            while stack:
                user = self.nodes[stack[-1][0]]
                for name in stack[-1][1]:
                    if self.nodes[name].op in NEXT_OPS and user.op in MERGE_OPS:
                        waiting.append(name)
                    elif name not in seen:
                        seen.add(name)
                        stack.append((name, sources(self.nodes[name])))
                        break
                else:
                    stack.pop()
                    yield user

    def _child(
        self, node: Message, parent: Scope, key: Hashable, selector: Port | None, branch: int = 0
    ) -> Scope:
        if key not in parent.children:
            if parent.depth == DEEPEST_NESTING:
                refuse(node, f"is in branches and loops over {DEEPEST_NESTING} deep")
            parent.children[key] = Scope(parent, selector, branch)
        return parent.children[key]

    def _deepest(self, node: Message, scopes: set[Scope]) -> Scope:
        if NEVER in scopes:
            return NEVER
        deepest = max(scopes, key=lambda scope: scope.depth, default=self.outermost)
        if not all(scope.holds(deepest) for scope in scopes):
            refuse(node, "has inputs from different branches or loops")
        return deepest

    def _input_scopes(self, node: Message) -> set[Scope]:
        awaited = (self.scopes.get(name, self.outermost) for name in control_inputs(node))
        return {*map(self.scope_of, data_inputs(node)), *awaited}

    def _place(self, node: Message) -> Scope:
        scope, ports = self._deepest(node, self._input_scopes(node)), data_inputs(node)
        if ports and (node.op in _IDENTITIES or node.op in SWITCH_OPS):
            self._origins[node.name] = self.origin(ports[0])
        if node.op in _PIVOT_OPS and all(self._is_pivot(n, scope) for n in self._sources(node)):
            self._pivots.add(node.name)
        return scope

    def _is_pivot(self, name: str, scope: Scope) -> bool:
        return name in self._pivots or self.scopes.get(name) is not scope

    def _place_with_inputs(self, node: Message, count: int) -> Scope:
        if len(data_inputs(node)) != count:
            refuse(node, f"has {len(data_inputs(node))} inputs, but takes {count}")
        return self._place(node)

    def _place_switch(self, node: Message) -> Scope:
        scope = self._place_with_inputs(node, 2)
        if not 0 < branch_count(node) <= _MOST_BRANCHES:
            refuse(node, f"must have from 1 to {_MOST_BRANCHES} outputs")
        selector = self.origin(data_inputs(node)[1])
        known = None
        if self._op_at(selector) == "Const":
            known = self._read_constant(self.nodes[selector.node])
        if known is not None:
            last = branch_count(node) - 1
            self.known_branches[node.name] = known if 0 <= known <= last else last
        elif branch_count(self.switches.setdefault(selector, node)) != branch_count(node):
            refuse(node, "has another number of outputs than the others with its selector")
        return scope

    def _place_enter(self, node: Message) -> Scope:
        self._place_with_inputs(node, 1)
        if node.attr["is_constant"].b:
            self._origins[node.name] = self.origin(data_inputs(node)[0])
        enters = self._frames[node.attr["frame_name"].s]
        if node.name != enters[0].name:
            if enters[0].name not in self.scopes:
                refuse(node, "enters a loop that it depends on")
            return self.scopes[enters[0].name]
        outer = self._deepest(node, set().union(*map(self._input_scopes, enters)))
        if outer is NEVER:
            return NEVER
        scope = self._child(node, outer, node.name, None)
        scope.loop = Loop(scope)
        return scope

    def _place_condition(self, node: Message) -> Scope:
        scope = self._place_with_inputs(node, 1)
        if scope is not NEVER:
            if scope.loop is None or scope.loop.condition is not None:
                refuse(node, "must be the one condition of a loop")
            scope.loop.condition = node
        return scope

    def _place_exit(self, node: Message) -> Scope:
        scope = self._place_with_inputs(node, 1)
        if scope is NEVER:
            return NEVER
        loop = self.loop_with_branch(scope, 0)
        if not (loop and loop.scope.parent) or self._op_at(data_inputs(node)[0]) not in SWITCH_OPS:
            refuse(node, "must take a value that a loop's condition has turned away")
        loop.exits.append(node)
        self.loops_by_exit[node.name] = loop
        return loop.scope.parent

    def loop_with_branch(self, scope: Scope, branch: int) -> Loop | None:
        """The loop whose condition leads to `scope`: to its body by 1, and out of it by 0."""
        loop = scope.parent and scope.parent.loop
        if loop and loop.condition and scope.selector and scope.branch == branch:
            return loop if scope.selector.node == loop.condition.name else None
        return None

    def _place_merge(self, node: Message) -> Scope:
        ports = data_inputs(node)
        if back_edge := self.back_edge(node):
            return self._place_loop_merge(node, [port for port in ports if port != back_edge])
        scopes = {place: self.scope_of(port) for place, port in enumerate(ports)}
        live = {place: scope for place, scope in scopes.items() if scope is not NEVER}
        if len(live) < 2:
            self.choices[node.name] = [(place, ports[place]) for place in live]
            return next(iter(live.values()), NEVER)
        first = next(iter(live.values()))
        outer, switch = first.parent, first.selector and self.switches[first.selector]
        is_whole = switch and sorted(s.branch for s in live.values()) == [*range(len(live))]
        if not (outer and is_whole and switch and branch_count(switch) == len(live)) or any(
            (scope.parent, scope.selector) != (outer, first.selector) for scope in live.values()
        ):
            refuse(node, "must have one input from each branch of one predicate")
        if self.loop_with_branch(first, first.branch):
            refuse(node, "must not join a loop's body and its way out")
        places = sorted(live, key=lambda place: live[place].branch)
        self.choices[node.name] = [(place, ports[place]) for place in places]
        return outer

    def _place_loop_merge(self, node: Message, initial: list[Port]) -> Scope:
        scope = self.scope_of(initial[0]) if initial else self.outermost
        if scope is NEVER:
            return NEVER
        if len(initial) != 1 or self._op_at(initial[0]) not in ENTER_OPS or scope.loop is None:
            refuse(node, "must have an Enter and a NextIteration for its inputs")
        scope.loop.merges.append(node)
        return scope

    def _group_merges(self) -> dict[str, list[Message]]:
        """Those that need the same node of a branch end the same branching."""
        groups = {name: [self.nodes[name]] for name, ports in self.choices.items() if ports[1:]}
        claims: dict[tuple[str, int], str] = {}
        for merge in list(groups):
            depth, todo = self.scopes[merge].depth + 1, list(self._sources(self.nodes[merge]))
            while todo:
                name = todo.pop()
                own_depth = self.scopes[name].depth
                if own_depth < depth or (own_depth == depth and name in self._pivots):
                    continue
                if (name, depth) in claims:
                    _unite(groups, merge, claims[name, depth])
                else:
                    claims[name, depth] = merge
                    todo += self._sources(self.nodes[name])
        return groups


def _unite(groups: dict[str, list[Message]], a: str, b: str) -> None:
    smaller, larger = sorted((groups[a], groups[b]), key=len)
    if smaller is not larger:
        larger += smaller
        groups.update({node.name: larger for node in smaller})


_PLACERS: dict[str, Callable[[Nesting, Message], Scope]] = {
    **dict.fromkeys(SWITCH_OPS, Nesting._place_switch),
    **dict.fromkeys(MERGE_OPS, Nesting._place_merge),
    **dict.fromkeys(ENTER_OPS, Nesting._place_enter),
    **dict.fromkeys(EXIT_OPS, Nesting._place_exit),
    **dict.fromkeys(NEXT_OPS, lambda nesting, node: nesting._place_with_inputs(node, 1)),
    "LoopCond": Nesting._place_condition,
}
