"""Joins a product with the sums that use it, and turns a clamp to [0, 1] into SATURATE.

    t = a * b; r = c - t    becomes    r = fma(-a, b, c)

A product is fused only if nothing else needs it, and only within its block: LLVM may have taken it out of a
loop. A uniform product joins only uniform sums, since it costs nothing where it is.

`c ? int(a) : int(b)` becomes `int(c ? a : b)`. LLVM would do that, but for the `freeze` on each conversion.
"""

from dataclasses import replace

from sim.compiler.lowering.machine import Node, Phi, Role, Shader, Value, constant
from sim.compiler.lowering.select_floats import float_constant
from sim.compiler.opcodes import Opcode

# A sum, the product that it can absorb, and what the two become.
_FUSIONS = {
    Opcode.ADD: (Opcode.MULTIPLY_ADD, Opcode.MULTIPLY_ADD),
    Opcode.F32_ADD: (Opcode.F32_MULTIPLY, Opcode.F32_FMA),
    Opcode.F32_SUBTRACT: (Opcode.F32_MULTIPLY, Opcode.F32_FMA),
    Opcode.F16_ADD: (Opcode.F16_MULTIPLY, Opcode.F16_FMA),
    Opcode.F16_SUBTRACT: (Opcode.F16_MULTIPLY, Opcode.F16_FMA),
}
_SUBTRACTIONS = (Opcode.F32_SUBTRACT, Opcode.F16_SUBTRACT)
_CONTRACTIBLE = frozenset({"fast", "contract"})


def _can_absorb(user: Node | Phi, product: Node) -> bool:
    if isinstance(user, Phi) or user.opcode not in _FUSIONS or _FUSIONS[user.opcode][0] is not product.opcode:
        return False
    if user.sources[0] is user.sources[1] or user.results[0].uniform != product.results[0].uniform:
        return False
    return user.opcode is Opcode.ADD or bool(user.flags & _CONTRACTIBLE and product.flags & _CONTRACTIBLE)


def _is_fusible(node: Node, users: list[Node | Phi]) -> bool:
    if node.opcode is Opcode.MULTIPLY_ADD and (node.sources[2].constant != 0 or len(users) > 1):
        return False  # an integer multiply costs more than the add that a second copy would save
    return all(_can_absorb(user, node) for user in users)


def _negated(value: Value, user: Node, nodes: list[Node]) -> Value:
    bits = user.results[0].bits
    sign = 1 << (bits - 1)
    if value.constant is not None:
        return constant(value.constant ^ sign)
    node = Node(Opcode.XOR, [], [value, constant(sign)], (), user.location, role=Role.SIGN_MODIFIER)
    node.results = [Value(bits, definition=node, uniform=value.uniform)]
    nodes.append(node)
    return node.results[0]


def _fuse(node: Node, products: dict[Value, Node], shared: set[Value], nodes: list[Node]) -> None:
    """Of two products, one that has no other user is sure to go away."""
    for position in (0, 1) if node.sources[1] in shared else (1, 0):
        if product := products.get(node.sources[position]):
            left, right = product.sources[:2]
            addend = node.sources[1 - position]
            if node.opcode in _SUBTRACTIONS and position == 0:
                addend = _negated(addend, node, nodes)
            elif node.opcode in _SUBTRACTIONS:
                right = _negated(right, node, nodes)
            node.opcode, node.sources = _FUSIONS[node.opcode][1], [left, right, addend]
            return


def _saturate(node: Node) -> None:
    inner = node.sources[0].made_by(Opcode.MAX)
    if inner and inner.sources[1].constant == 0 and node.sources[1].constant == float_constant(1).constant:
        node.opcode, node.sources = Opcode.SATURATE, inner.sources[:1]


def _convert_after_choosing(node: Node, conversions: dict[Value, Node], nodes: list[Node]) -> None:
    first, second = (conversions.get(arm) for arm in node.sources[2:])
    if first and second and first.immediates == second.immediates:
        choice = replace(node, sources=node.sources[:2] + first.sources + second.sources)
        choice.results = [Value(32, definition=choice)]
        nodes.append(choice)
        node.opcode, node.sources, node.immediates = first.opcode, [*choice.results], first.immediates


def fuse_operations(shader: Shader) -> None:
    users = shader.users()
    multiplies = {multiply for multiply, _ in _FUSIONS.values()}
    for block in shader.blocks:
        products = {
            node.results[0]: node
            for node in block.nodes
            if node.opcode in multiplies and node.cost is None and _is_fusible(node, users[node.results[0]])
        }
        shared = {value for value in products if len(users[value]) > 1}
        conversions = {
            result: node
            for node in block.nodes
            if node.opcode is Opcode.F32_TO_INTEGER
            and not (result := node.results[0]).uniform
            and len(users[result]) == 1
        }
        nodes: list[Node] = []
        for node in block.nodes:
            if node.opcode in _FUSIONS and node.cost is None:
                _fuse(node, products, shared, nodes)
            elif node.opcode is Opcode.MIN and shader.fast_math:
                _saturate(node)
            elif node.opcode is Opcode.SELECT:
                _convert_after_choosing(node, conversions, nodes)
            nodes.append(node)
        block.nodes = nodes
