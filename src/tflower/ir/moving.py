"""Replacing many values one after another, where one op may use thousands of them."""

from tflower.ir.graph import Operation, Value

_WIDE = 64


class UseMover:
    """`Value.replace_uses` copies and searches each user's operands. For a wide op, this does
    that only once, and from then on changes the list in place: hold none across two moves.
    """

    def __init__(self) -> None:
        self._wide: dict[Operation, tuple[list[Value], dict[Value, list[int]]]] = {}

    def move(self, old: Value, new: Value) -> None:
        is_news = not _tell_the_same(old, new)
        for user in [user for user in old.users if len(user.operands) > _WIDE]:
            places = self._places_in(user)
            moved = places.pop(old)
            for place in moved:
                user.operands[place] = new
            places.setdefault(new, []).extend(moved)
            new.users[user] = new.users.get(user, 0) + old.users.pop(user)
            user.stale |= is_news
        old.replace_uses(new, is_news)

    def _places_in(self, user: Operation) -> dict[Value, list[int]]:
        operands, places = self._wide.get(user, (None, {}))
        if operands is not user.operands:  # Whatever else changes them makes a new list.
            user.operands, places = list(user.operands), {}
            for place, operand in enumerate(user.operands):
                places.setdefault(operand, []).append(place)
            self._wide[user] = user.operands, places
        return places


def _tell_the_same(a: Value, b: Value) -> bool:
    """Whether inference cannot tell them apart."""
    return (
        a.element is b.element
        and a.element.is_number
        and a.shape == b.shape
        and a.constant is b.constant
        and a.contents is b.contents
    )
