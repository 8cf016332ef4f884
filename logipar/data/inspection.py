"""What would stop training on a table that reads well."""

from logipar.data.column_facts import reason_to_leave_out, require_numbers
from logipar.data.frames import footage_problems
from logipar.data.moments import Moments
from logipar.data.splits import groups_of, held_out
from logipar.errors import InputError
from logipar.progress import log
from logipar.ruleset.columns import NotANumberError


def further_problems(moments: Moments) -> list[str]:
    problems = []
    for name in moments.features:
        try:
            column = moments.column(name)
            require_numbers(column)
            if reason := reason_to_leave_out(column):
                log.warning("Training leaves column %r out: %s.", name, reason)
        except NotANumberError:
            rows = {moments.place(index): index for index in column.is_text.nonzero()[0].tolist()}
            problems += [f"{place}: {NotANumberError(column, index)}" for place, index in rows.items()]
        except InputError as error:
            problems.append(str(error))
    try:
        held_out(moments, groups_of(moments), 0.0, 0)
    except InputError as error:
        problems.append(str(error))
    return problems + footage_problems(moments)
