"""Working around a fault in how XNNPACK reads variables."""

from tflower.dialects.tfl.state import read_variable
from tflower.ir import Module, Operation
from tflower.ir.graph import insert_before, twin_of


def separate_reads(module: Module) -> None:
    """XNNPACK fuses a read into the op that uses it, and crashes if that op uses it twice."""
    for read in module.body.walk():
        if read.definition is read_variable and read.result.element.is_float:
            for user, count in list(read.result.users.items()):
                if count > 1 and user.results and not user.regions:
                    _read_for_each_use(read, user)


def _read_for_each_use(read: Operation, user: Operation) -> None:
    operands = list(user.operands)
    places = [place for place, operand in enumerate(operands) if operand is read.result]
    for place in places[1:]:
        operands[place] = twin_of(read.result)
        read_variable.build(read.operands, results=[operands[place]])
        insert_before(read, [operands[place]])
    user.set_operands(operands)
