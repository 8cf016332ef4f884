"""Reduced, ordered decision diagrams over variables of several values. A node is a number."""

from collections.abc import Callable, Sequence

FALSE = 0
TRUE = 1

_NODES_BETWEEN_CHECKS = 1000


class Diagram:
    """Variables are numbered, and a path meets them in that order."""

    def __init__(self, check_size: Callable[[int], None]) -> None:
        """`check_size` is called now and then with the number of nodes, and may raise."""
        self.variables: list[float] = [float("inf")] * 2  # by node
        self.children: list[tuple[int, ...]] = [(), ()]  # by node, and then by its variable's value
        self._check_size = check_size
        self._nodes: dict[tuple[float, tuple[int, ...]], int] = {}
        self._combined: dict[tuple[int, int, int], int] = {}
        self._negated = {FALSE: TRUE, TRUE: FALSE}

    def has_value(self, variable: int, value: int, value_count: int) -> int:
        return self._node(variable, tuple(TRUE if each == value else FALSE for each in range(value_count)))

    def negation(self, node: int) -> int:
        if node not in self._negated:
            self._negated[node] = self._node(self.variables[node], tuple(map(self.negation, self.children[node])))
        return self._negated[node]

    def conjunction(self, nodes: Sequence[int]) -> int:
        return self._all_combined(FALSE, nodes)

    def disjunction(self, nodes: Sequence[int]) -> int:
        return self._all_combined(TRUE, nodes)

    def _all_combined(self, decisive: int, nodes: Sequence[int]) -> int:
        """By halves, which keeps the diagrams on the way small."""
        if len(nodes) < 2:
            return nodes[0] if nodes else self._negated[decisive]
        half = len(nodes) // 2
        return self._combine(
            decisive, self._all_combined(decisive, nodes[:half]), self._all_combined(decisive, nodes[half:])
        )

    def _combine(self, decisive: int, one: int, other: int) -> int:
        """`decisive` is the constant that settles the result alone."""
        if one > other:
            one, other = other, one
        if one <= TRUE or one == other:
            return decisive if decisive in (one, other) else other
        key = (decisive, one, other)
        if key not in self._combined:
            variable = min(self.variables[one], self.variables[other])
            value_count = len(self.children[one if self.variables[one] == variable else other])
            ones, others = (
                self.children[each] if self.variables[each] == variable else (each,) * value_count
                for each in (one, other)
            )
            children = [self._combine(decisive, *pair) for pair in zip(ones, others, strict=True)]
            self._combined[key] = self._node(variable, tuple(children))
            if len(self._combined) % _NODES_BETWEEN_CHECKS == 0:
                self._check_size(len(self.variables))
        return self._combined[key]

    def _node(self, variable: float, children: tuple[int, ...]) -> int:
        if children.count(children[0]) == len(children):
            return children[0]
        node = self._nodes.setdefault((variable, children), len(self.variables))
        if node == len(self.variables):
            self.variables.append(variable)
            self.children.append(children)
        return node
